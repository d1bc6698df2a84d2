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
    metric shown;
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
    grid_text(table, get_text(record, "transport"));
    grid_text(table, wire);
}

static bool any_has(const json_t *records, const char *pattern, metric which) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (strcmp(get_text(record, "pattern"), pattern) != 0) continue;
        if (!isnan(metric_value(record, which))) return true;
    }
    return false;
}

static void print_pattern(const json_t *records, const char *pattern, FILE *out) {
    /* Where there is latency, a message rate would only repeat it. */
    const bool timed = any_has(records, pattern, METRIC_MAX);
    column columns[COUNT_OF(result_columns)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(result_columns); i++) {
        const metric shown = result_columns[i].shown;
        if (timed ? shown != METRIC_MESSAGES : shown > METRIC_MAX)
            columns[count++] = result_columns[i];
    }
    grid table = headed((const char *[]){pattern, "wire", "size", NULL}, columns, count);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (strcmp(get_text(record, "pattern"), pattern) != 0) continue;
        char size[XP_UNIT_TEXT_MAX];
        start_line(&table, record);
        grid_text(&table, xp_format_size(get_count(record, "size"), size));
        for (size_t c = 0; c < count; c++) {
            grid_figure(&table, metric_estimate(record, columns[c].shown), columns[c].unit);
        }
    }
    grid_finish(&table, out);
    fputc('\n', out);
}

void print_results(const json_t *document, FILE *out) {
    const json_t *records = json_object_get(document, "results");
    json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        const char *pattern = get_text(json_array_get(records, i), "pattern");
        if (!json_object_get(seen, pattern)) print_pattern(records, pattern, out);
        json_object_set_new(seen, pattern, json_true());
    }
    json_decref(seen);
}

static const json_t *find_labelled(const json_t *records, uint64_t row, const char *label) {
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
