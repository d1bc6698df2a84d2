#ifndef XPORT_TOOLS_ANALYSIS_STATS_H
#define XPORT_TOOLS_ANALYSIS_STATS_H

#include <jansson.h>
#include <stddef.h>

#define STATS_CONFIDENCE 0.95

/* NaN stands for what cannot be said. */
typedef struct estimate {
    double value;
    double low;
    double high;
} estimate;

/* The median, between two order statistics that hold the true one with at least `confidence`,
 * whatever the distribution. At 0.95 that takes 6 values. Sorts `values`; one NaN spoils all. */
estimate stats_median(double *values, size_t count, double confidence);

/* The median of log(a[i] / b[i]), with an interval as from stats_median(). It is widened so that
 * `tests` such intervals all hold at 95%, as far as `count` allows: at most to the extreme pairs.
 */
estimate stats_log_ratio(const double *a, const double *b, size_t count, size_t tests);

/* From logarithms to ratios. */
estimate estimate_exp(estimate logs);

/* The precision at which "%.*g" shows four digits, and a large value whole. */
int stats_digits(double value);

/* {"value", "low", "high"}, and back. */
json_t *new_estimate(estimate figure);
estimate get_estimate(const json_t *object, const char *key);

#endif
