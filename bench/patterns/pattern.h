/* A pattern is one file that defines one of these, and one row in pattern.c. */
#ifndef XPORT_BENCH_PATTERNS_PATTERN_H
#define XPORT_BENCH_PATTERNS_PATTERN_H

#include "bench/patterns/session.h"

/* Whether two ranks are connected; `low` < `high`. */
typedef bool topology(uint32_t low, uint32_t high, uint32_t ranks);

typedef struct pattern {
    const char *name;
    const char *help;
    const char *latency; /* what a sample is, where it is not a round trip to be halved */
    uint32_t ranks_max;
    struct {
        uint32_t ranks;    /* 0: two */
        uint32_t burst;    /* 0: it has no use for --burst */
        const char *sizes; /* NULL: a broad range */
    } usual;
    bool picks_senders; /* it obeys --senders */
    bool streams;       /* it obeys --window and --batch */
    bool mixes;         /* it can send a mix of sizes, in whole decks */
    topology *linked;
    size_t link_state_size;
    /* One pass on one rank, from session_begin() to session_end(), for as long as the meter says.
     * It runs twice a cell: to warm up, and timed. */
    int (*pass)(session *run);
} pattern;

extern const pattern pingpong_pattern, stream_pattern, bistream_pattern, incast_pattern,
    shift_pattern, random_pattern, pairs_pattern, allreduce_pattern;

/* Ends with NULL. */
extern const pattern *const patterns[];

const pattern *pattern_find(const char *name);

/* Replaces "auto" with what is usual for the pattern. One that can use them gets at least a rank
 * for each of `hosts`. */
bench_params pattern_settle(const pattern *traffic, bench_params params, uint64_t hosts);

topology topology_all;

/* For two ranks in any order. */
bool topology_joins(topology *linked, uint32_t a, uint32_t b, uint32_t ranks);

#endif
