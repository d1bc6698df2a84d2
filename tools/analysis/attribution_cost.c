#include "tools/analysis/attribution_cost.h"

#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/findings.h"
#include "tools/analysis/summary.h"

bool is_floor(const json_t *record) {
    return !strncmp(get_text(record, "transport"), "floor-", strlen("floor-"));
}

bool is_pingpong(const json_t *record) {
    return text_is(record, "pattern", "pingpong");
}

bool is_batched(const json_t *record) {
    return text_is(record, "label", "batched");
}

static double cost_in(const json_t *record, const json_t *figures) {
    return is_pingpong(record) ? metric_value(figures, METRIC_P50)
                               : 1e6 / metric_value(figures, METRIC_MESSAGES);
}

double cost_of(const json_t *record) {
    return cost_in(record, record);
}

json_t *costed_records(const json_t *document) {
    const json_t *records = json_object_get(document, "results");
    json_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        const char *label = get_text(record, "label");
        if (record_is_deep(record) || !strcmp(label, "cpu") || !isfinite(cost_of(record))) continue;
        if (is_pingpong(record) || text_is(record, "pattern", "stream")) {
            json_array_append(chosen, record);
        }
    }
    return chosen;
}

double cost_in_round(const json_t *record, const json_t *number) {
    const json_t *rounds = json_object_get(record, "rounds");
    const json_t *usual = json_array_get(rounds, (size_t)json_integer_value(number));
    if (json_equal(json_object_get(usual, "round"), number)) return cost_in(record, usual);
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *round = json_array_get(rounds, i);
        if (json_equal(json_object_get(round, "round"), number)) return cost_in(record, round);
    }
    return NAN;
}

typedef struct paired {
    double *a; /* owns both */
    double *b;
    size_t count;
} paired;

static paired pair_rounds(const json_t *a, const json_t *b) {
    const json_t *rounds = json_object_get(a, "rounds");
    paired costs = {.a = must_calloc(2 * json_array_size(rounds), sizeof(double))};
    costs.b = costs.a + json_array_size(rounds);
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *round = json_array_get(rounds, i);
        costs.a[costs.count] = cost_in(a, round);
        costs.b[costs.count] = cost_in_round(b, json_object_get(round, "round"));
        if (isfinite(costs.a[costs.count] + costs.b[costs.count])) costs.count++;
    }
    return costs;
}

estimate cost_ratio(const json_t *a, const json_t *b, size_t tests) {
    const paired costs = pair_rounds(a, b);
    const estimate logs = stats_log_ratio(costs.a, costs.b, costs.count, tests);
    free(costs.a);
    return estimate_exp(logs);
}

estimate cost_difference(const json_t *a, const json_t *b) {
    const paired costs = pair_rounds(a, b);
    for (size_t i = 0; i < costs.count; i++) costs.a[i] -= costs.b[i];
    const estimate result = stats_median(costs.a, costs.count, STATS_CONFIDENCE);
    free(costs.a);
    return result;
}
