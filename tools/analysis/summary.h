/* From a record's raw rounds to its figures. */
#ifndef XPORT_TOOLS_ANALYSIS_SUMMARY_H
#define XPORT_TOOLS_ANALYSIS_SUMMARY_H

#include <jansson.h>

#include "tools/analysis/stats.h"

typedef enum metric {
    METRIC_P50,
    METRIC_P99,
    METRIC_P999,
    METRIC_MEAN,
    METRIC_MAX,
    METRIC_MESSAGES,
    METRIC_BYTES,
    METRIC_CPU,
    METRIC_CORES,
    METRIC_FAIRNESS,
    METRICS,
} metric;

/* Of a round or of a summarised record, which share their keys. NaN if it is null. */
double metric_value(const json_t *figures, metric which);

/* The figure and its 95% interval, of a summarised record. */
estimate metric_estimate(const json_t *record, metric which);

/* The median; or the mean, where another tool gives only that. */
estimate typical_latency(const json_t *record);

/* Adds or replaces the figures, "intervals", "counters" and what ranks.h describes. */
void summarise(json_t *record);

#endif
