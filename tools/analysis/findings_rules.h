/* A new rule is a row in findings_contrasts.c or findings_symptoms.c. */
#ifndef XPORT_TOOLS_ANALYSIS_FINDINGS_RULES_H
#define XPORT_TOOLS_ANALYSIS_FINDINGS_RULES_H

#include "tools/analysis/summary.h"

/* Two records that differ in one respect, of which one does clearly worse. */
typedef struct contrast {
    const char *rule; /* NULL ends the table */
    metric judged;
    double ratio; /* the least that matters */
    /* Blanks that respect in `traits` (see traits_of()). False if the record is of no use. */
    bool (*admits)(const json_t *record, json_t *traits);
    /* Whether the rule expects the first to be the worse. */
    bool (*suspects)(const json_t *worse, const json_t *better);
    /* New strings: what sets a record apart, and what to try. */
    json_t *(*side)(const json_t *record);
    json_t *(*next)(const json_t *worse, const json_t *better);
} contrast;

/* What one record shows by itself. */
typedef struct symptom {
    const char *rule; /* NULL ends the table */
    /* A new string, or NULL. It may set `strength`, by which records of a transport compete. */
    json_t *(*evidence)(const json_t *record, double *strength);
    const char *next;
} symptom;

extern const contrast contrasts[];
extern const symptom symptoms[];

/* The median over a record's rounds, with its 95% interval. */
estimate over_rounds_of(const json_t *record, double (*read)(const json_t *round));

bool runs_dry(const json_t *record);
bool loses_cores(const json_t *record);

/* A new string, such as "stream 1M". */
json_t *traffic_of(const json_t *record);

#endif
