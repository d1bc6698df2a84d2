#include "tools/analysis/drift.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/base/must.h"

#define ROUNDS_USED_MAX 300 /* evenly spaced; more would add only time */

/* How many of the m * n differences to leave out at each end, or -1 if even none is too bold. The
 * normal approximation errs on the safe side in these tails. */
static long left_out(double m, double n, double confidence) {
    const double deviation = sqrt(m * n * (m + n + 1) / 12);
    long count = (long)(m * n / 2);
    while (count > 0 &&
           erfc((m * n / 2 - (double)count - 0.5) / deviation / M_SQRT2) > 1 - confidence)
        count--;
    const double extreme = 2 * exp(lgamma(m + 1) + lgamma(n + 1) - lgamma(m + n + 1));
    return extreme <= 1 - confidence ? count : -1;
}

static estimate shift(const double *base, size_t base_count, const double *changed,
                      size_t changed_count, double confidence) {
    const size_t m = MIN(base_count, ROUNDS_USED_MAX);
    const size_t n = MIN(changed_count, ROUNDS_USED_MAX);
    double *ratios = must_calloc(m * n, sizeof *ratios);
    for (size_t i = 0; i < m * n; i++) {
        ratios[i] = log(changed[i % n * changed_count / n] / base[i / n * base_count / m]);
    }
    estimate result = {stats_median(ratios, m * n, confidence).value, NAN, NAN};
    const long skipped = isnan(result.value) ? -1 : left_out((double)m, (double)n, confidence);
    if (skipped >= 0) {
        result.low = ratios[skipped];
        result.high = ratios[m * n - 1 - (size_t)skipped];
    }
    free(ratios);
    return result;
}

static double own_drift(const double *rounds, size_t count) {
    return fabs(
        shift(rounds, count / 2, rounds + count / 2, count - count / 2, STATS_CONFIDENCE).value);
}

/* Copies the rounds that have the figure, and returns how many. */
static size_t keep_measured(const double *rounds, size_t count, double *out) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(rounds[i])) out[kept++] = rounds[i];
    }
    return kept;
}

estimate drift_log_ratio(const gate_samples *samples, double confidence, const void *arg) {
    double *base = must_calloc(samples->base_count + samples->changed_count, sizeof *base);
    double *changed = base + samples->base_count;
    const size_t m = keep_measured(samples->base, samples->base_count, base);
    const size_t n = keep_measured(samples->changed, samples->changed_count, changed);
    estimate result = shift(base, m, changed, n, confidence);
    if (samples->timed) {
        const double drift =
            fmax(log1p(*(const double *)arg), fmax(own_drift(base, m), own_drift(changed, n)));
        result.low -= drift;
        result.high += drift;
    }
    free(base);
    return result;
}
