/* The charts that are lines: against size, over the tail, and along a sweep. */
#include <math.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/fit_protocol.h"
#include "tools/analysis/summary.h"
#include "tools/report/facets.h"
#include "tools/report/html/chart.h"

#define SWEEP_STEPS_MAX 64
#define BULK_BYTES 16384 /* from here on, a sweep shows bandwidth and not the message rate */

static estimate scaled(estimate figure, double unit) {
    return (estimate){figure.value / unit, figure.low / unit, figure.high / unit};
}

static estimate bandwidth(const json_t *record) {
    return scaled(metric_estimate(record, METRIC_BYTES), 1e9);
}

static estimate message_rate(const json_t *record) {
    return scaled(metric_estimate(record, METRIC_MESSAGES), 1e6);
}

static estimate p99(const json_t *record) {
    return metric_estimate(record, METRIC_P99);
}

static estimate worst(const json_t *record) {
    return metric_estimate(record, METRIC_MAX);
}

static estimate pinned(const json_t *record) {
    return (estimate){get_real(json_object_get(record, "counters"), "pinned_bytes") / (1 << 20),
                      NAN, NAN};
}

/* Other wires have no such event, and count 0. */
static estimate rnr(const json_t *record) {
    const double count = get_real(json_object_get(record, "counters"), "rnr");
    return (estimate){text_is(record, "wire", "rdma") ? count : (double)NAN, NAN, NAN};
}

static json_t *latency_title(const char *pattern, const char *what, const json_t *records) {
    const char *sample = get_text(json_array_get(records, 0), "latency_is");
    return json_sprintf("%s: %s of %s", pattern, what, *sample ? sample : "half a round trip");
}

/* ---- Against size ---- */

/* Other patterns' counters include acknowledgements, so there only the settings can tell. */
static json_t *switch_between(const json_t *below, const json_t *above) {
    static const char *const keys[] = {"transport", "size", "link", "settings", NULL};
    if (*get_text(above, "tool")) return NULL;
    if (is_pingpong(above)) return protocol_switch(below, above);
    json_t *less = new_excerpt(below, keys);
    json_t *more = new_excerpt(above, keys);
    json_t *change = protocol_switch(less, more);
    json_decref(less);
    json_decref(more);
    return change;
}

static size_t point_at_size(const chart *self, const json_t *before, const json_t *record,
                            plot_point *out) {
    const uint64_t eager_max = get_count(json_object_get(record, "link"), "eager_max");
    *out = (plot_point){.at = get_count(record, "size"), .y = self->figure(record)};
    if (before) out->change = switch_between(before, record);
    if (get_count(before, "size") <= eager_max && eager_max < out->at) out->change_at = eager_max;
    return 1;
}

static chart against_size(const char *unit, estimate (*figure)(const json_t *)) {
    return (chart){{"message size, bytes", unit, NULL, false}, "size", point_at_size, figure};
}

static bool has_tail(const json_t *record) {
    return !isnan(worst(record).value) || !isnan(p99(record).value);
}

static bool has_median(const json_t *record) {
    return is_timed(record) && !is_mean_only(record);
}

static const char *typical_name(const json_t *records) {
    if (!any_that(records, is_mean_only)) return "median";
    return any_that(records, has_median) ? "median, or mean where marked," : "mean";
}

/* At one size, the tails or the sweeps say more. */
static bool is_in_no_other_chart(const json_t *record) {
    return !has_tail(record) && !json_object_size(json_object_get(record, "sweep"));
}

void draw_curves(sheet *page) {
    const chart latency = against_size("µs", typical_latency);
    const chart bytes = against_size("GB/s", bandwidth);
    const chart messages = against_size("M msg/s", message_rate);
    const char *pattern = NULL;
    const json_t *all = NULL;
    section_open(page, "Latency and bandwidth",
                 "Both axes are logarithmic. A band is the 95% interval over rounds, and ◇ marks a "
                 "switch of protocol. GB/s is 10<sup>9</sup> bytes a second.");
    json_object_foreach(page->patterns, pattern, all) {
        json_t *records = those_that(all, is_usual);
        const bool timed = any_that(records, is_timed);
        if (sizes_vary(records) || any_that(records, is_in_no_other_chart)) {
            if (timed)
                chart_draw(page, &latency, latency_title(pattern, typical_name(records), records),
                           records);
            if (!timed || (sizes_vary(records) && !json_object_get(page->patterns, "stream")))
                chart_draw(page, &bytes, json_sprintf("%s: bandwidth", pattern), records);
            if (!timed)
                chart_draw(page, &messages, json_sprintf("%s: message rate", pattern), records);
        }
        json_decref(records);
    }
    section_close(page);
}

/* ---- Tails ---- */

static size_t points_of_tail(const chart *self, const json_t *before, const json_t *record,
                             plot_point *out) {
    static const metric tail[CHART_POINTS_PER_RECORD] = {METRIC_P50, METRIC_P99, METRIC_P999,
                                                         METRIC_MAX};
    (void)self, (void)before;
    for (size_t i = 0; i < COUNT_OF(tail); i++)
        out[i] = (plot_point){.at = i, .y = metric_estimate(record, tail[i])};
    return COUNT_OF(tail);
}

void draw_tails(sheet *page) {
    json_t *steps = json_pack("[ssss]", "median", "p99", "p99.9", "max");
    const chart tails = {{"percentile", "µs", steps, false}, "size", points_of_tail, NULL};
    const char *pattern = NULL;
    const json_t *all = NULL;
    section_open(page, "Latency tails",
                 "At the size that most rows have. A percentile with too few samples is left out.");
    json_object_foreach(page->patterns, pattern, all) {
        json_t *usual = those_that(all, is_usual);
        json_t *records = at_commonest_size(usual, has_tail, SMALLEST);
        char size[XP_UNIT_TEXT_MAX];
        char what[2 * XP_UNIT_TEXT_MAX];
        snprintf(what, sizeof what, "at size %s, the tail",
                 xp_format_size(get_count(json_array_get(records, 0), "size"), size));
        chart_draw(page, &tails, latency_title(pattern, what, records), records);
        json_decref(records);
        json_decref(usual);
    }
    section_close(page);
    json_decref(steps);
}

/* ---- Sweeps ---- */

static size_t step_of(const json_t *steps, const json_t *value) {
    size_t step = 0;
    while (step < json_array_size(steps) && !json_equal(json_array_get(steps, step), value)) step++;
    return step;
}

static size_t point_at_step(const chart *self, const json_t *before, const json_t *record,
                            plot_point *out) {
    (void)before;
    const json_t *value = json_object_get(json_object_get(record, "sweep"), self->along);
    *out = (plot_point){.at = step_of(self->axes.steps, value), .y = self->figure(record)};
    return 1;
}

static bool quantity_of(const json_t *value, uint64_t *out) {
    return xp_parse_size(json_string_value(value), out) ||
           xp_parse_time(json_string_value(value), out);
}

/* Quantities go in order, and words stay as they were given. */
static json_t *steps_of(const json_t *records, const char *key) {
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(records) && json_array_size(steps) < SWEEP_STEPS_MAX;
         i++) {
        json_t *value = json_object_get(json_object_get(json_array_get(records, i), "sweep"), key);
        if (!json_is_string(value) || step_of(steps, value) < json_array_size(steps)) continue;
        size_t place = json_array_size(steps);
        for (uint64_t mine = 0, other = 0; place && quantity_of(value, &mine) &&
                                           quantity_of(json_array_get(steps, place - 1), &other) &&
                                           other > mine;)
            place--;
        json_array_insert(steps, place, value);
    }
    return steps;
}

static json_t *on_steps(const json_t *records, const char *key, const json_t *steps) {
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (step_of(steps, facet_of(record, key)) < json_array_size(steps))
            json_array_append(kept, record);
    }
    return kept;
}

static bool any_has(const json_t *records, estimate (*figure)(const json_t *record)) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (!isnan(figure(json_array_get(records, i)).value)) return true;
    }
    return false;
}

static void draw_sweep(sheet *page, const char *pattern, const char *key, const json_t *all) {
    const bool bulk =
        get_count(json_array_get(all, json_array_size(all) - 1), "size") >= BULK_BYTES;
    const struct {
        const char *title;
        const char *unit;
        estimate (*figure)(const json_t *record);
        bool linear;
    } figures[] = {
        {"median latency", "µs", typical_latency, false},
        {"p99 latency", "µs", p99, false},
        {"worst latency", "µs", worst, false},
        {"pinned memory, all ranks", "MiB", pinned, true},
        {"receiver not ready", "RNR events", rnr, true},
        {bulk ? "bandwidth" : "message rate", bulk ? "GB/s" : "M msg/s",
         bulk ? bandwidth : message_rate, true},
    };
    json_t *steps = steps_of(all, key);
    json_t *records = on_steps(all, key, steps);
    const char *cut =
        json_array_size(records) < json_array_size(all) ? ", its first values only" : "";
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (!any_has(records, figures[i].figure)) continue;
        const chart kind = {{key, figures[i].unit, steps, figures[i].linear},
                            key,
                            point_at_step,
                            figures[i].figure};
        chart_draw(page, &kind,
                   json_sprintf("%s: %s against %s%s", pattern, figures[i].title, key, cut),
                   records);
    }
    json_decref(records);
    json_decref(steps);
}

void draw_sweeps(sheet *page) {
    const char *pattern = NULL;
    const json_t *all = NULL;
    section_open(page, "Sweeps", "The values that were tried stand at even distances.");
    json_object_foreach(page->patterns, pattern, all) {
        json_t *by_key = json_object();
        for (size_t i = 0; i < json_array_size(all); i++) {
            json_t *sweep = json_object_get(json_array_get(all, i), "sweep");
            for (void *at = json_object_iter(sweep); at; at = json_object_iter_next(sweep, at))
                group_add(by_key, json_object_iter_key(at), json_array_get(all, i));
        }
        for (void *at = json_object_iter(by_key); at; at = json_object_iter_next(by_key, at))
            draw_sweep(page, pattern, json_object_iter_key(at), json_object_iter_value(at));
        json_decref(by_key);
    }
    section_close(page);
}
