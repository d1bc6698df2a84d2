#include "tools/analysis/summary.h"

#include <math.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/measure/counters.h"
#include "tools/analysis/ranks.h"

static const struct {
    const char *group; /* NULL: the key is at the top */
    const char *key;
} places[METRICS] = {
    [METRIC_P50] = {"latency_us", "p50"},   [METRIC_P99] = {"latency_us", "p99"},
    [METRIC_P999] = {"latency_us", "p999"}, [METRIC_MEAN] = {"latency_us", "mean"},
    [METRIC_MAX] = {"latency_us", "max"},   [METRIC_MESSAGES] = {NULL, "messages_per_s"},
    [METRIC_BYTES] = {NULL, "bytes_per_s"}, [METRIC_CPU] = {NULL, "cpu_us_per_message"},
    [METRIC_CORES] = {NULL, "cpu_cores"},   [METRIC_FAIRNESS] = {NULL, "fairness"},
};

static const json_t *group_of(const json_t *figures, metric which) {
    return places[which].group ? json_object_get(figures, places[which].group) : figures;
}

static void put(json_t *figures, metric which, json_t *value) {
    const char *group = places[which].group;
    json_object_set_new(group ? ensure_object(figures, group) : figures, places[which].key, value);
}

double metric_value(const json_t *figures, metric which) {
    return get_real(group_of(figures, which), places[which].key);
}

estimate metric_estimate(const json_t *record, metric which) {
    const json_t *ends =
        json_object_get(group_of(json_object_get(record, "intervals"), which), places[which].key);
    estimate result = {metric_value(record, which), NAN, NAN};
    if (json_array_size(ends) == 2) {
        result.low = json_number_value(json_array_get(ends, 0));
        result.high = json_number_value(json_array_get(ends, 1));
    }
    return result;
}

estimate typical_latency(const json_t *record) {
    const bool mean_only = isnan(metric_value(record, METRIC_P50)) && *get_text(record, "tool");
    return metric_estimate(record, mean_only ? METRIC_MEAN : METRIC_P50);
}

static estimate over_rounds(const json_t *rounds, metric which) {
    const size_t count = json_array_size(rounds);
    double *values = must_calloc(count, sizeof *values);
    double most = NAN;
    for (size_t i = 0; i < count; i++) {
        values[i] = metric_value(json_array_get(rounds, i), which);
        most = fmax(most, values[i]);
    }
    /* A stall in one round is what the maximum is there to show. */
    const estimate result = which == METRIC_MAX ? (estimate){most, NAN, NAN}
                                                : stats_median(values, count, STATS_CONFIDENCE);
    free(values);
    return result;
}

void summarise(json_t *record) {
    json_t *rounds = json_incref(json_object_get(record, "rounds"));
    json_t *intervals = json_object();
    for (metric which = 0; which < METRICS; which++) {
        const estimate figure = over_rounds(rounds, which);
        put(record, which, new_real(figure.value));
        put(intervals, which,
            isnan(figure.low) ? json_null() : json_pack("[ff]", figure.low, figure.high));
    }
    json_object_set_new(record, "intervals", intervals);

    json_t *counters =
        json_pack("{sn sn sn sn}", "sent_ring", "sent_eager", "sent_rendezvous", "rnr");
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        counters_join(counters, json_object_get(json_array_get(rounds, i), "counters"),
                      json_object_get(record, "counter_kinds"), JOIN_ROUND);
    }
    json_object_set_new(record, "counters", counters);
    summarise_ranks(record);

    /* The bulk goes last, for those who read the file. */
    json_object_del(record, "rounds");
    json_object_set_new(record, "rounds", rounds);
}
