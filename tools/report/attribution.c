#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/report/grid.h"
#include "tools/report/terminal.h"

#define LINE_WIDTH 100

static const char *const share_labels[] = {"rate", "medium", "large"};

static void add_titles(grid *table, const char *const *titles) {
    grid_row(table);
    for (; *titles; titles++) grid_text(table, *titles);
}

static void add_new(grid *table, json_t *text) {
    grid_text(table, json_string_value(text));
    json_decref(text);
}

static void start_line(grid *table, const json_t *item, const json_t *where) {
    const char *from = get_text(where, "from");
    grid_row(table);
    add_new(table, json_sprintf("%s%s%s%s%s", get_text(item, "transport"), *from ? " " : "", from,
                                *from ? "->" : "", get_text(where, "to")));
    add_new(table,
            json_sprintf("%s%s", get_text(where, "wire"), get_flag(where, "emulated") ? "*" : ""));
}

/* The ends are shown, as such an interval may hold zero. */
static void add_interval(grid *table, estimate figure, int decimals) {
    if (isnan(figure.value)) {
        grid_text(table, "-");
    } else if (isnan(figure.low)) {
        add_new(table, json_sprintf("%.*f", decimals, figure.value));
    } else {
        add_new(table, json_sprintf("%.*f (%.*f..%.*f)", decimals, figure.value, decimals,
                                    figure.low, decimals, figure.high));
    }
}

static void add_split(grid *table, const json_t *wire, const json_t *latency) {
    const estimate floor = get_estimate(latency, "wire_us");
    start_line(table, latency, wire);
    grid_figure(table, floor, 1);
    add_interval(table, get_estimate(latency, "stack_us"), floor.value < 10 ? 2 : 1);
    for (size_t c = 0; c < COUNT_OF(share_labels); c++) {
        const estimate ratio =
            get_estimate(find_labelled(json_object_get(wire, "figures"), get_count(latency, "row"),
                                       share_labels[c]),
                         "ratio");
        add_interval(table, (estimate){100 / ratio.value, 100 / ratio.high, 100 / ratio.low}, 0);
    }
}

static void print_splits(const json_t *wires, FILE *out) {
    grid table = grid_new(2);
    add_titles(&table, (const char *[]){"", "", "8 B latency", "8 B latency", "8 B rate", "64 KiB",
                                        "1 MiB", NULL});
    add_titles(&table, (const char *[]){"stack", "wire", "wire's us", "stack's us", "% of floor",
                                        "% of floor", "% of floor", NULL});
    for (size_t w = 0; w < json_array_size(wires); w++) {
        const json_t *wire = json_array_get(wires, w);
        const json_t *figures = json_object_get(wire, "figures");
        for (size_t i = 0; i < json_array_size(figures); i++) {
            const json_t *figure = json_array_get(figures, i);
            if (!strcmp(get_text(figure, "label"), "latency") && *get_text(figure, "floor")) {
                add_split(&table, wire, figure);
            }
        }
    }
    if (json_array_size(table.rows) > 2) {
        fputc('\n', out);
        grid_finish(&table, out);
    } else {
        json_decref(table.rows);
    }
}

static void print_fits(const json_t *fits, FILE *out) {
    if (!json_array_size(fits)) return;
    grid table = grid_new(4);
    add_titles(&table, (const char *[]){"", "", "", "", "latency", "a message", "a byte", NULL});
    add_titles(&table,
               (const char *[]){"fit", "wire", "protocol", "sizes", "us", "us", "ns", NULL});
    for (size_t i = 0; i < json_array_size(fits); i++) {
        const json_t *fit = json_array_get(fits, i);
        char least[XP_UNIT_TEXT_MAX];
        char most[XP_UNIT_TEXT_MAX];
        start_line(&table, fit, fit);
        grid_text(&table, get_text(fit, "protocol"));
        add_new(&table, json_sprintf("%s..%s", xp_format_size(get_count(fit, "least"), least),
                                     xp_format_size(get_count(fit, "most"), most)));
        grid_figure(&table, get_estimate(fit, "latency_us"), 1);
        grid_figure(&table, get_estimate(fit, "message_us"), 1);
        grid_figure(&table, get_estimate(fit, "byte_ns"), 1);
    }
    fputc('\n', out);
    grid_finish(&table, out);
}

static void print_wrapped(const char *text, FILE *out) {
    for (const char *indent = ""; *text; indent = "  ") {
        size_t length = strlen(text);
        if (length > LINE_WIDTH - strlen(indent)) {
            const char *space = memrchr(text, ' ', LINE_WIDTH - strlen(indent) + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        fprintf(out, "%s%.*s\n", indent, (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

void print_attribution(const json_t *document, FILE *out) {
    const json_t *attribution = json_object_get(document, "attribution");
    const json_t *verdict = json_object_get(document, "verdict");
    print_splits(json_object_get(attribution, "wires"), out);
    print_fits(json_object_get(attribution, "fits"), out);
    if (json_array_size(verdict)) fputc('\n', out);
    for (size_t i = 0; i < json_array_size(verdict); i++) {
        const char *text = json_string_value(json_array_get(verdict, i));
        if (text) print_wrapped(text, out);
    }
}
