/* What `xport tune` tries, in order. A new setting is a row in tune_stages.c. */
#ifndef XPORT_TOOLS_ANALYSIS_TUNE_STAGES_H
#define XPORT_TOOLS_ANALYSIS_TUNE_STAGES_H

#include "bench/base/flags.h"

typedef struct tune_load {
    const size_list *sizes;
    uint64_t connections;   /* to the receiver */
    const json_t *settings; /* in force for the spec so far */
} tune_load;

typedef struct tune_stage {
    const char *backend; /* NULL ends the table */
    const char *key;
    const char *title;
    /* A contest: `values` ends with NULL. Those of equal effect treat the load alike, so only the
     * first is tried. */
    const char *const *values;
    uint64_t (*effect)(const tune_load *load, const char *value);
    bool in_full; /* every round runs, since a loss is worth knowing too */
    /* Or, on RDMA, a climb: the value doubles from this until the load does not starve. */
    uint64_t least;
    const char *twin;   /* optional: a key that gets the same value */
    const char *bypass; /* optional: a switch that would hide starving, and is off meanwhile */
} tune_stage;

extern const tune_stage tune_stages[];

/* A new array of the values that would treat the load differently from the one in force. */
json_t *tune_rivals(const tune_stage *stage, const tune_load *load);

/* A new object: for other libraries, the variables that match those verbs or ucx settings. */
json_t *tune_counterparts(const json_t *settings);

#endif
