#include "tools/analysis/stats.h"

#include <math.h>
#include <stdlib.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The largest k such that fewer than k of n values fall below the median with at most `chance`.
 * The binomial terms are kept as logarithms, as 2^-n underflows. */
static size_t order_within(size_t n, double chance) {
    double log_term = -(double)n * M_LN2;
    double total = exp(log_term);
    size_t k = 0;
    for (; total <= chance; k++) {
        log_term += log((double)(n - k) / (double)(k + 1));
        total += exp(log_term);
    }
    return k;
}

estimate stats_median(double *values, size_t count, double confidence) {
    estimate result = {NAN, NAN, NAN};
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i])) return result;
    }
    if (!count) return result;
    qsort(values, count, sizeof *values, ascending);
    result.value = (values[(count - 1) / 2] + values[count / 2]) / 2;
    const size_t k = order_within(count, (1 - confidence) / 2);
    if (k) {
        result.low = values[k - 1];
        result.high = values[count - k];
    }
    return result;
}

estimate stats_log_ratio(const double *a, const double *b, size_t count, size_t tests) {
    double *logs = must_calloc(count, sizeof *logs);
    for (size_t i = 0; i < count; i++) {
        logs[i] = a[i] > 0 && b[i] > 0 ? log(a[i] / b[i]) : (double)NAN;
    }
    estimate result = stats_median(logs, count, STATS_CONFIDENCE);
    if (!isnan(result.low)) {
        const size_t k =
            order_within(count, (1 - STATS_CONFIDENCE) / 2 / (double)(tests ? tests : 1));
        result.low = logs[k ? k - 1 : 0];
        result.high = logs[count - (k ? k : 1)];
    }
    free(logs);
    return result;
}

estimate estimate_exp(estimate logs) {
    return (estimate){exp(logs.value), exp(logs.low), exp(logs.high)};
}

int stats_digits(double value) {
    return (int)fmin(fmax(4, floor(log10(value + 0.5)) + 1), 15);
}

json_t *new_estimate(estimate figure) {
    return json_pack("{so so so}", "value", new_real(figure.value), "low", new_real(figure.low),
                     "high", new_real(figure.high));
}

estimate get_estimate(const json_t *object, const char *key) {
    const json_t *figure = json_object_get(object, key);
    return (estimate){get_real(figure, "value"), get_real(figure, "low"), get_real(figure, "high")};
}
