#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/report/facets.h"
#include "tools/report/terminal.h"

static const char *const share_labels[] = {"rate", "medium", "large"};

static void start_line(grid *table, const json_t *item, const json_t *where) {
    grid_row(table);
    grid_take(table, row_name(item, where));
    grid_take(table, wire_label(where));
}

/* The ends are shown, as such an interval may hold zero. */
static void add_interval(grid *table, estimate figure, int decimals) {
    if (isnan(figure.value)) {
        grid_text(table, "-");
    } else if (isnan(figure.low)) {
        grid_take(table, json_sprintf("%.*f", decimals, figure.value));
    } else {
        grid_take(table, json_sprintf("%.*f (%.*f..%.*f)", decimals, figure.value, decimals,
                                      figure.low, decimals, figure.high));
    }
}

static void add_split(grid *table, const json_t *wire, const json_t *index, const json_t *latency) {
    const estimate floor = get_estimate(latency, "wire_us");
    start_line(table, latency, wire);
    grid_figure(table, floor, 1);
    add_interval(table, get_estimate(latency, "stack_us"), floor.value < 10 ? 2 : 1);
    for (size_t c = 0; c < COUNT_OF(share_labels); c++) {
        const estimate ratio =
            get_estimate(find_labelled(index, get_count(latency, "row"), share_labels[c]), "ratio");
        add_interval(table, (estimate){100 / ratio.value, 100 / ratio.high, 100 / ratio.low}, 0);
    }
}

static void print_splits(const json_t *wires, FILE *out) {
    grid table = grid_new(2);
    grid_titles(&table, (const char *[]){"", "", "8 B latency", "8 B latency", "8 B rate", "64 KiB",
                                         "1 MiB", NULL});
    grid_titles(&table, (const char *[]){"stack", "wire", "wire's us", "stack's us", "% of floor",
                                         "% of floor", "% of floor", NULL});
    for (size_t w = 0; w < json_array_size(wires); w++) {
        const json_t *wire = json_array_get(wires, w);
        const json_t *figures = json_object_get(wire, "figures");
        json_t *index = index_labelled(figures);
        for (size_t i = 0; i < json_array_size(figures); i++) {
            const json_t *figure = json_array_get(figures, i);
            if (!strcmp(get_text(figure, "label"), "latency") && *get_text(figure, "floor")) {
                add_split(&table, wire, index, figure);
            }
        }
        json_decref(index);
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
    grid_titles(&table, (const char *[]){"", "", "", "", "latency", "a message", "a byte", NULL});
    grid_titles(&table,
                (const char *[]){"fit", "wire", "protocol", "sizes", "us", "us", "ns", NULL});
    for (size_t i = 0; i < json_array_size(fits); i++) {
        const json_t *fit = json_array_get(fits, i);
        char least[XP_UNIT_TEXT_MAX];
        char most[XP_UNIT_TEXT_MAX];
        start_line(&table, fit, fit);
        grid_text(&table, get_text(fit, "protocol"));
        grid_take(&table, json_sprintf("%s..%s", xp_format_size(get_count(fit, "least"), least),
                                       xp_format_size(get_count(fit, "most"), most)));
        grid_figure(&table, get_estimate(fit, "latency_us"), 1);
        grid_figure(&table, get_estimate(fit, "message_us"), 1);
        grid_figure(&table, get_estimate(fit, "byte_ns"), 1);
    }
    fputc('\n', out);
    grid_finish(&table, out);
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
