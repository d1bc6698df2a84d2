#ifndef XPORT_TOOLS_ANALYSIS_STATS_H
#define XPORT_TOOLS_ANALYSIS_STATS_H

#include <stddef.h>

/* NaN stands for what cannot be said. */
typedef struct estimate {
    double value;
    double low;
    double high;
} estimate;

/* The median, between two order statistics that hold the true one with at least `confidence`,
 * whatever the distribution. At 0.95 that takes 6 values. Sorts `values`; one NaN spoils all. */
estimate stats_median(double *values, size_t count, double confidence);

#endif
