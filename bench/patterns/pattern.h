/* A pattern is one file that defines one of these, and one row in pattern.c. */
#ifndef XPORT_BENCH_PATTERNS_PATTERN_H
#define XPORT_BENCH_PATTERNS_PATTERN_H

#include "bench/patterns/session.h"

/* Whether two ranks are connected; `low` < `high`. */
typedef bool topology(uint32_t low, uint32_t high, uint32_t ranks);

typedef struct pattern {
    const char *name;
    const char *help;
    uint32_t ranks_max;
    bool streams; /* it obeys --window and --batch */
    topology *linked;
    size_t link_state_size;
    /* One pass on one rank, from session_begin() to session_end(), for as long as the meter says.
     * It runs twice a cell: to warm up, and timed. */
    int (*pass)(session *run);
} pattern;

extern const pattern pingpong_pattern, stream_pattern, bistream_pattern;

/* Ends with NULL. */
extern const pattern *const patterns[];

const pattern *pattern_find(const char *name);

topology topology_all;

/* For two ranks in any order. */
bool topology_joins(topology *linked, uint32_t a, uint32_t b, uint32_t ranks);

#endif
