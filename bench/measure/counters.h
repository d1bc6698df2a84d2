/* A set of counters is {"NAME": value}, beside {"NAME": kind}. */
#ifndef XPORT_BENCH_MEASURE_COUNTERS_H
#define XPORT_BENCH_MEASURE_COUNTERS_H

#include <jansson.h>

#include "core/xport.h"

typedef struct counter_reading {
    size_t count;
    xp_counter items[XP_COUNTERS_MAX];
} counter_reading;

/* Adds what happened between two readings to `values` and `kinds`. */
void counters_between(const counter_reading *before, const counter_reading *after, json_t *values,
                      json_t *kinds);

typedef enum counter_join {
    JOIN_RANK,           /* another process at the same time */
    JOIN_RANK_SAME_PORT, /* the same, on a port that has been counted */
    JOIN_ROUND,          /* another time */
} counter_join;

void counters_join(json_t *values, json_t *more, const json_t *kinds, counter_join how);

#endif
