#include "tools/analysis/fit.h"

#include <math.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/fit_protocol.h"

/* At a cliff the cost is surely this many times what the added bytes account for. */
#define CLIFF 1.25

static const char *const row_keys[] = {"transport", "row", "wire", "emulated", "from", "to", NULL};

static double size_of(const json_t *record) {
    return get_real(record, "size");
}

/* Keeps `list` in ascending order of `sign` times `key`. */
static void insert_sorted(json_t *list, json_t *item, const char *key, double sign) {
    size_t at = json_array_size(list);
    while (at && sign * get_real(json_array_get(list, at - 1), key) > sign * get_real(item, key)) {
        at--;
    }
    json_array_insert(list, at, item);
}

/* A new array, by size. Labelled records are single points, and no sweep. */
static json_t *select_sweep(const json_t *records, uint64_t row, bool pingpong, double least,
                            double most) {
    json_t *sweep = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *one = json_array_get(records, i);
        if (get_count(one, "row") == row && is_pingpong(one) == pingpong &&
            !*get_text(one, "label") && size_of(one) >= least && size_of(one) <= most) {
            insert_sorted(sweep, one, "size", 1);
        }
    }
    return sweep;
}

/* Least squares of the relative error, or the largest size alone would set the line. */
static void fit_round(const json_t *sweep, const json_t *round, double *fixed, double *slope) {
    double weights = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
    const double origin = size_of(json_array_get(sweep, 0));
    for (size_t i = 0; i < json_array_size(sweep); i++) {
        const double size = size_of(json_array_get(sweep, i)) - origin;
        const double cost = cost_in_round(json_array_get(sweep, i), round);
        const double weight = 1 / (cost * cost);
        weights += weight;
        x += weight * size;
        y += weight * cost;
        xx += weight * size * size;
        xy += weight * size * cost;
    }
    *slope = xx > 0 ? (weights * xy - x * y) / (weights * xx - x * x) : (double)NAN;
    *fixed = (y - *slope * x) / weights - *slope * origin;
}

/* A cost that may be negative is one that these sizes cannot show. */
static json_t *new_term(double *values, size_t count) {
    const estimate term = stats_median(values, count, STATS_CONFIDENCE);
    return term.value > 0 && !(term.low <= 0) ? new_estimate(term) : json_null();
}

/* Fits each round by itself, which gives the terms their intervals. */
static void add_line(json_t *fit, const json_t *sweep, const char *fixed_key,
                     const char *slope_key) {
    const json_t *rounds = json_object_get(json_array_get(sweep, 0), "rounds");
    double *fixed = must_calloc(json_array_size(rounds), sizeof *fixed);
    double *slopes = must_calloc(json_array_size(rounds), sizeof *slopes);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        fit_round(sweep, json_object_get(json_array_get(rounds, i), "round"), &fixed[count],
                  &slopes[count]);
        slopes[count] *= 1e3;
        if (isfinite(fixed[count])) count++;
    }
    json_object_set_new(fit, fixed_key, new_term(fixed, count));
    json_object_set_new(fit, slope_key, new_term(slopes, count));
    free(fixed);
    free(slopes);
}

static void add_range(json_t *fits, const json_t *records, const json_t *first,
                      const json_t *last) {
    const uint64_t row = get_count(first, "row");
    json_t *trips = select_sweep(records, row, true, size_of(first), size_of(last));
    json_t *streams = select_sweep(records, row, false, size_of(first), size_of(last));
    json_t *fit = new_excerpt(first, row_keys);
    json_object_update_new(fit, json_pack("{ss so so}", "protocol", protocol_of(first), "least",
                                          new_count(get_count(first, "size")), "most",
                                          new_count(get_count(last, "size"))));
    add_line(fit, trips, "latency_us", "latency_byte_ns");
    add_line(fit, streams, "message_us", "byte_ns");
    json_array_append_new(fits, fit);
    json_decref(trips);
    json_decref(streams);
}

static void add_ranges(json_t *fits, const json_t *records, const json_t *trips) {
    for (size_t first = 0, last = 0; last < json_array_size(trips); last++) {
        const json_t *next = json_array_get(trips, last + 1);
        json_t *change = next ? protocol_switch(json_array_get(trips, last), next) : NULL;
        if (next && !change) continue;
        json_decref(change);
        add_range(fits, records, json_array_get(trips, first), json_array_get(trips, last));
        first = last + 1;
    }
}

static double slope_after(const json_t *sweep, size_t at) {
    const json_t *a = json_array_get(sweep, at);
    const json_t *b = json_array_get(sweep, at + 1);
    return a && b ? (cost_of(b) - cost_of(a)) / (size_of(b) - size_of(a)) : (double)NAN;
}

/* How many times the cost may grow from `at` to the next size: at the steeper slope of the two
 * sides, and with no far side, in proportion to the size. */
static double fair_growth(const json_t *sweep, size_t at) {
    const json_t *a = json_array_get(sweep, at);
    const json_t *b = json_array_get(sweep, at + 1);
    const double proportion = size_of(b) / size_of(a);
    const double beyond = slope_after(sweep, at + 1);
    if (isnan(beyond)) return proportion;
    const double slope = fmax(fmax(beyond, 0), at ? slope_after(sweep, at - 1) : 0);
    return fmin(proportion, 1 + slope * (size_of(b) - size_of(a)) / cost_of(a));
}

static json_t *switch_between(const json_t *trips, const json_t *below, const json_t *above) {
    for (size_t i = 1; i < json_array_size(trips); i++) {
        const json_t *a = json_array_get(trips, i - 1);
        const json_t *b = json_array_get(trips, i);
        if (get_count(a, "size") == get_count(below, "size") &&
            get_count(b, "size") == get_count(above, "size")) {
            return protocol_switch(a, b);
        }
    }
    return NULL;
}

static void add_cliffs(json_t *cliffs, const json_t *sweep, const json_t *trips, size_t tests) {
    for (size_t i = 0; i + 1 < json_array_size(sweep); i++) {
        const json_t *below = json_array_get(sweep, i);
        const json_t *above = json_array_get(sweep, i + 1);
        const estimate ratio = cost_ratio(above, below, tests);
        const double fair = fair_growth(sweep, i);
        if (!(ratio.low > CLIFF * fair)) continue;
        json_t *cliff = new_excerpt(above, row_keys);
        json_object_update_new(
            cliff,
            json_pack("{ss so so so so so?}", "pattern", get_text(above, "pattern"), "below",
                      new_count(get_count(below, "size")), "size",
                      new_count(get_count(above, "size")), "ratio", new_estimate(ratio), "excess",
                      new_real(ratio.value / fair), "switch", switch_between(trips, below, above)));
        insert_sorted(cliffs, cliff, "excess", -1);
        json_decref(cliff);
    }
}

json_t *fit_sweeps(const json_t *records) {
    json_t *fits = json_array();
    json_t *cliffs = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        const uint64_t row = get_count(json_array_get(records, i), "row");
        if (i && row == get_count(json_array_get(records, i - 1), "row")) continue;
        json_t *trips = select_sweep(records, row, true, 0, HUGE_VAL);
        json_t *streams = select_sweep(records, row, false, 0, HUGE_VAL);
        if (json_array_size(trips) > 1) add_ranges(fits, records, trips);
        add_cliffs(cliffs, trips, trips, json_array_size(records));
        add_cliffs(cliffs, streams, trips, json_array_size(records));
        json_decref(trips);
        json_decref(streams);
    }
    return json_pack("{so so}", "fits", fits, "cliffs", cliffs);
}
