#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/summary.h"
#include "tools/report/grid.h"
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
    grid_row(&table);
    for (; labels[table.labels]; table.labels++) grid_text(&table, "");
    for (size_t i = 0; i < count; i++) grid_text(&table, columns[i].title);
    grid_row(&table);
    for (size_t i = 0; i < table.labels; i++) grid_text(&table, labels[i]);
    for (size_t i = 0; i < count; i++) grid_text(&table, columns[i].unit_name);
    return table;
}

static void start_line(grid *table, const json_t *record) {
    char wire[XP_UNIT_TEXT_MAX];
    snprintf(wire, sizeof wire, "%s%s", get_text(record, "wire"),
             get_flag(record, "emulated") ? "*" : "");
    grid_row(table);
    json_t *name = *get_text(record, "from")
                       ? json_sprintf("%s %s->%s", get_text(record, "transport"),
                                      get_text(record, "from"), get_text(record, "to"))
                       : json_string(get_text(record, "transport"));
    grid_text(table, json_string_value(name));
    json_decref(name);
    grid_text(table, wire);
}

static bool any_has(const json_t *records, metric which) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (!isnan(metric_value(json_array_get(records, i), which))) return true;
    }
    return false;
}

/* Where there is latency, a ping-pong's message rate would only repeat it. */
static bool shows(const json_t *records, metric which) {
    const bool timed = any_has(records, METRIC_MAX);
    if (which <= METRIC_MAX) return timed;
    if (which == METRIC_FAIRNESS) return any_has(records, which);
    return which != METRIC_MESSAGES || !timed ||
           *get_text(json_array_get(records, 0), "latency_is");
}

static void add_counter(grid *table, const json_t *record, const char *name) {
    const json_t *counters = json_object_get(record, "counters");
    char text[XP_UNIT_TEXT_MAX] = "-";
    if (json_is_integer(json_object_get(counters, name))) {
        snprintf(text, sizeof text, "%" PRIu64, get_count(counters, name));
    }
    grid_text(table, text);
}

static size_t choose_columns(const json_t *records, column *out) {
    const bool fans_in = !strcmp(get_text(json_array_get(records, 0), "pattern"), "incast");
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(result_columns); i++) {
        const column *one = &result_columns[i];
        if (one->shown == METRICS ? fans_in : shows(records, one->shown)) out[count++] = *one;
    }
    return count;
}

/* `records` are of one pattern, and were swept over the same keys. */
static void print_pattern(const json_t *records, FILE *out) {
    const json_t *first = json_array_get(records, 0);
    const char *labels[GRID_COLUMNS_MAX - COUNT_OF(result_columns) + 1] = {
        get_text(first, "pattern"), "wire"};
    size_t swept_end = 2;
    json_t *sweep = json_object_get(first, "sweep");
    for (void *at = json_object_iter(sweep); at && swept_end + 2 < COUNT_OF(labels);
         at = json_object_iter_next(sweep, at)) {
        labels[swept_end++] = json_object_iter_key(at);
    }
    labels[swept_end] = "size";
    column columns[COUNT_OF(result_columns)];
    const size_t count = choose_columns(records, columns);
    grid table = headed(labels, columns, count);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        char size[XP_UNIT_TEXT_MAX];
        start_line(&table, record);
        for (size_t c = 2; c < swept_end; c++) {
            grid_text(&table, get_text(json_object_get(record, "sweep"), labels[c]));
        }
        grid_text(&table, xp_format_size(get_count(record, "size"), size));
        for (const column *one = columns; one < columns + count; one++) {
            if (one->shown == METRICS) {
                add_counter(&table, record, one->label);
            } else {
                grid_figure(&table, metric_estimate(record, one->shown), one->unit);
            }
        }
    }
    grid_finish(&table, out);
    fputc('\n', out);
    for (size_t i = 0; i < json_array_size(records); i++)
        print_ranks(json_array_get(records, i), out);
}

void print_results(const json_t *document, FILE *out) {
    const json_t *records = json_object_get(document, "results");
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        const char *name = get_text(json_array_get(records, i), "pattern");
        if (!json_object_get(groups, name)) json_object_set_new(groups, name, json_array());
        json_array_append(json_object_get(groups, name), json_array_get(records, i));
    }
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        print_pattern(json_object_iter_value(at), out);
    }
    json_decref(groups);
}

const json_t *find_labelled(const json_t *records, uint64_t row, const char *label) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (get_count(record, "row") == row && !strcmp(get_text(record, "label"), label)) {
            return record;
        }
    }
    return NULL;
}

void print_comparison(const json_t *document, FILE *out) {
    const json_t *records = json_object_get(document, "results");
    if (!json_array_size(records)) return;
    grid table = headed((const char *[]){"transport", "wire", NULL}, comparison_columns,
                        COUNT_OF(comparison_columns));
    for (size_t i = 0; i < json_array_size(records); i++) {
        const uint64_t row = get_count(json_array_get(records, i), "row");
        if (i && row == get_count(json_array_get(records, i - 1), "row")) continue;
        start_line(&table, json_array_get(records, i));
        for (size_t c = 0; c < COUNT_OF(comparison_columns); c++) {
            const column *one = &comparison_columns[c];
            grid_figure(&table,
                        metric_estimate(find_labelled(records, row, one->label), one->shown),
                        one->unit);
        }
    }
    grid_finish(&table, out);
    fputs("\nCPU is both ends' time for a 1 KiB ping-pong message, with sleeping waits.\n", out);
}
