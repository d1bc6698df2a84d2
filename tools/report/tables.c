#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/summary.h"
#include "tools/report/facets.h"
#include "tools/report/terminal.h"

typedef struct column {
    const char *title;
    const char *unit_name;
    metric shown; /* METRICS: the counter that `label` names */
    double unit;
    const char *label; /* in a comparison: of the record that fills it */
} column;

static const column result_columns[] = {
    {"median", "us", METRIC_P50, 1, NULL},
    {"mean", "us", METRIC_MEAN, 1, NULL},
    {"p99", "us", METRIC_P99, 1, NULL},
    {"max", "us", METRIC_MAX, 1, NULL},
    {"rate", "M msg/s", METRIC_MESSAGES, 1e6, NULL},
    {"bandwidth", "GB/s", METRIC_BYTES, 1e9, NULL},
    {"CPU", "us/msg", METRIC_CPU, 1, NULL},
    {"fairness", "of 1", METRIC_FAIRNESS, 1, NULL},
    {"RNR", "total", METRICS, 1, "rnr"},
    {"credit", "stalls", METRICS, 1, "credit_stalls"},
};

static const column comparison_columns[] = {
    {"8 B", "median us", METRIC_P50, 1, "latency"},
    {"8 B", "p99 us", METRIC_P99, 1, "latency"},
    {"8 B", "M msg/s", METRIC_MESSAGES, 1e6, "rate"},
    {"batched", "M msg/s", METRIC_MESSAGES, 1e6, "batched"},
    {"64 KiB", "GB/s", METRIC_BYTES, 1e9, "medium"},
    {"1 MiB", "GB/s", METRIC_BYTES, 1e9, "large"},
    {"CPU", "us/msg", METRIC_CPU, 1, "cpu"},
};

/* `labels` ends with NULL. */
static grid headed(const char *const *labels, const column *columns, size_t count) {
    grid table = grid_new(0);
    table.headers = 2;
    grid_row(&table);
    for (; labels[table.labels]; table.labels++) grid_text(&table, "");
    for (size_t i = 0; i < count; i++) grid_text(&table, columns[i].title);
    grid_row(&table);
    for (size_t i = 0; i < table.labels; i++) grid_text(&table, labels[i]);
    for (size_t i = 0; i < count; i++) grid_text(&table, columns[i].unit_name);
    return table;
}

static void start_line(grid *table, const json_t *record) {
    grid_row(table);
    grid_take(table, row_name(record, record));
    grid_take(table, wire_label(record));
}

static bool any_has(const json_t *records, metric which) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (!isnan(metric_value(json_array_get(records, i), which))) return true;
    }
    return false;
}

/* Some other tools give a mean and nothing else. */
static bool needs_mean(const json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (isnan(metric_value(record, METRIC_MAX)) && !isnan(metric_value(record, METRIC_MEAN)))
            return true;
    }
    return false;
}

static bool shows(const json_t *records, metric which) {
    const json_t *first = json_array_get(records, 0);
    if (which == METRIC_MEAN) return needs_mean(records);
    if (which <= METRIC_MAX) return any_has(records, which) || any_has(records, METRIC_MAX);
    /* A ping-pong's message rate would only repeat its latency. */
    return any_has(records, which) && !(which == METRIC_MESSAGES && is_pingpong(first));
}

static void add_counter(grid *table, const json_t *record, const char *name) {
    const json_t *counters = json_object_get(record, "counters");
    char text[XP_UNIT_TEXT_MAX] = "-";
    if (json_is_integer(json_object_get(counters, name))) {
        snprintf(text, sizeof text, "%" PRIu64, get_count(counters, name));
    }
    grid_text(table, text);
}

/* Stalls are what incast is for; elsewhere they show once a sender has found no buffer. */
static bool shows_stalls(const json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (get_count(json_object_get(json_array_get(records, i), "counters"), "rnr")) return true;
    }
    return !strcmp(get_text(json_array_get(records, 0), "pattern"), "incast");
}

static size_t choose_columns(const json_t *records, column *out) {
    const bool stalls = shows_stalls(records);
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(result_columns); i++) {
        const column *one = &result_columns[i];
        if (one->shown == METRICS ? stalls : shows(records, one->shown)) out[count++] = *one;
    }
    return count;
}

static void add_line(grid *table, const json_t *record, const char *const *facets,
                     const column *columns, size_t count) {
    char size[XP_UNIT_TEXT_MAX];
    start_line(table, record);
    for (; facets[1]; facets++) grid_take(table, facet_text(record, *facets));
    grid_text(table, xp_format_size(get_count(record, "size"), size));
    for (const column *one = columns; one < columns + count; one++) {
        if (one->shown == METRICS) {
            add_counter(table, record, one->label);
        } else {
            grid_figure(table, metric_estimate(record, one->shown), one->unit);
        }
    }
}

grid pattern_table(const json_t *records) {
    const json_t *first = json_array_get(records, 0);
    const char *labels[GRID_COLUMNS_MAX - COUNT_OF(result_columns) + 1] = {
        get_text(first, "pattern"), "wire"};
    size_t end = 2;
    json_t *facets = facets_of(records);
    for (void *at = json_object_iter(facets); at && end + 2 < COUNT_OF(labels);
         at = json_object_iter_next(facets, at)) {
        labels[end++] = json_object_iter_key(at);
    }
    labels[end] = "size";
    column columns[COUNT_OF(result_columns)];
    const size_t count = choose_columns(records, columns);
    grid table = headed(labels, columns, count);
    for (size_t i = 0; i < json_array_size(records); i++)
        add_line(&table, json_array_get(records, i), labels + 2, columns, count);
    json_decref(facets);
    return table;
}

void print_results(const json_t *document, FILE *out) {
    json_t *groups = grouped_by(json_object_get(document, "results"), "pattern");
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        const json_t *records = json_object_iter_value(at);
        grid table = pattern_table(records);
        grid_finish(&table, out);
        fputc('\n', out);
        for (size_t i = 0; i < json_array_size(records); i++)
            print_ranks(json_array_get(records, i), out);
    }
    json_decref(groups);
}

void print_comparison(const json_t *document, FILE *out) {
    const json_t *records = json_object_get(document, "results");
    json_t *index = index_labelled(records);
    grid table = headed((const char *[]){"transport", "wire", NULL}, comparison_columns,
                        COUNT_OF(comparison_columns));
    for (size_t i = 0; i < json_array_size(records); i++) {
        const uint64_t row = get_count(json_array_get(records, i), "row");
        if (i && row == get_count(json_array_get(records, i - 1), "row")) continue;
        start_line(&table, json_array_get(records, i));
        for (size_t c = 0; c < COUNT_OF(comparison_columns); c++) {
            const column *one = &comparison_columns[c];
            grid_figure(&table, metric_estimate(find_labelled(index, row, one->label), one->shown),
                        one->unit);
        }
    }
    json_decref(index);
    grid_finish(&table, out);
    fputs("\nCPU is both ends' time for a 1 KiB ping-pong message, with sleeping waits.\n", out);
}
