/* Nanosecond samples in bounded memory: exact below 256 ns, and within 0.4% above. */
#ifndef XPORT_BENCH_MEASURE_HISTOGRAM_H
#define XPORT_BENCH_MEASURE_HISTOGRAM_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define HISTOGRAM_FINE_BITS 7U
#define HISTOGRAM_BUCKETS ((65U - HISTOGRAM_FINE_BITS) << HISTOGRAM_FINE_BITS)

/* All zero is empty. */
typedef struct histogram {
    uint64_t count;
    uint64_t sum;
    uint64_t max;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} histogram;

static inline void histogram_add(histogram *samples, uint64_t ns) {
    const unsigned top = 63U - (unsigned)__builtin_clzll(ns | 1U << HISTOGRAM_FINE_BITS);
    const uint64_t shift = top - HISTOGRAM_FINE_BITS;
    samples->buckets[(shift << HISTOGRAM_FINE_BITS) + (ns >> shift)]++;
    samples->count++;
    samples->sum += ns;
    if (ns > samples->max) samples->max = ns;
}

/* The fewest samples of which one lies above the quantile with 95% confidence. */
uint64_t histogram_samples_needed(double quantile);

/* `quantile` is above 0 and below 1. NaN with fewer samples than it needs. */
double histogram_quantile(const histogram *samples, double quantile);

json_t *histogram_save(const histogram *samples);

/* Adds what histogram_save() wrote. False if it is malformed. */
bool histogram_merge(histogram *samples, const json_t *saved);

#endif
