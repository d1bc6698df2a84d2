/* The wire's and the stack's part of a message's time, as stacked bars. */
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/report/facets.h"
#include "tools/report/grid.h"
#include "tools/report/html/sheet.h"

static double wire_us(const json_t *bar) {
    return get_estimate(bar, "wire_us").value;
}

static double stack_us(const json_t *bar) {
    return get_estimate(bar, "stack_us").value;
}

/* Of a sweep over sizes, only the ends are drawn: the smallest ping-pong and the largest stream. */
static bool is_drawn(const json_t *figure, uint64_t least, uint64_t most) {
    if (isnan(wire_us(figure) + stack_us(figure)) || is_batched(figure)) return false;
    return *get_text(figure, "label") ||
           get_count(figure, "size") == (is_pingpong(figure) ? least : most);
}

static void add_bar(json_t *charts, const json_t *index, const json_t *wire, json_t *figure) {
    const json_t *record =
        find_labelled(index, get_count(figure, "row"), get_text(figure, "label"));
    char size[XP_UNIT_TEXT_MAX];
    json_t *title =
        json_sprintf("%s at size %s: %s", get_text(figure, "pattern"),
                     xp_format_size(get_count(figure, "size"), size),
                     is_pingpong(figure) ? "half a round trip" : "the time of one message");
    json_t *bar = json_copy(figure);
    json_object_update_new(bar,
                           json_pack("{so ss si}", "name", row_name(figure, wire), "file",
                                     get_text(record, "file"), "caveats", (int)caveats_of(record)));
    group_add(charts, json_string_value(title), bar);
    json_decref(bar);
    json_decref(title);
}

static void add_wire(json_t *charts, const json_t *index, const json_t *wire) {
    const json_t *figures = json_object_get(wire, "figures");
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    size_t i = 0;
    json_t *figure = NULL;
    json_array_foreach(figures, i, figure) {
        const uint64_t size = get_count(figure, "size");
        least = size < least ? size : least;
        most = size > most ? size : most;
    }
    json_array_foreach(figures, i, figure) {
        if (is_drawn(figure, least, most)) add_bar(charts, index, wire, figure);
    }
}

/* A stack that is ahead of its floor has no part to draw, and its bar ends early. */
static void put_bar(const json_t *bar, double longest, bool with_file, unsigned said, FILE *out) {
    const estimate stack = get_estimate(bar, "stack_us");
    const int decimals = wire_us(bar) < 1 ? 3 : wire_us(bar) < 100 ? 2 : 0;
    fputs("<div class=bar><b>", out);
    put_text(get_text(bar, "name"), XML, out);
    if (with_file) fputs(", ", out);
    if (with_file) put_text(get_text(bar, "file"), XML, out);
    fputs("</b> ", out);
    put_new(figure_text((estimate){wire_us(bar), NAN, NAN}, 1), XML, out);
    fputs(stack.value < 0 ? " − " : " + ", out);
    put_new(figure_text((estimate){fabs(stack.value), NAN, NAN}, 1), XML, out);
    fputs(" µs <i>", out);
    if (!isnan(stack.low))
        fprintf(out, "(stack %.*f to %.*f) ", decimals, stack.low, decimals, stack.high);
    fprintf(out,
            "%s</i><div><span class=wire style='width:%.2f%%'></span>"
            "<span class=stack style='width:%.2f%%'></span></div></div>\n",
            caveats_text((unsigned)get_count(bar, "caveats") & ~said),
            100 * fmax(0, wire_us(bar) + fmin(0, stack.value)) / longest,
            100 * fmax(0, stack.value) / longest);
}

static void put_chart(sheet *page, const char *title, const json_t *bars) {
    double longest = 1e-9;
    caveat_tally caveats = CAVEAT_TALLY_NEW;
    bool several = false; /* files */
    size_t i = 0;
    const json_t *bar = NULL;
    json_array_foreach(bars, i, bar) {
        longest = fmax(longest, wire_us(bar) + stack_us(bar));
        several |= !text_is(bar, "file", get_text(json_array_get(bars, 0), "file"));
        tally_add(&caveats, (unsigned)get_count(bar, "caveats"));
    }
    if (!figure_open(page, json_string(title), caveats)) return;
    json_array_foreach(bars, i, bar) put_bar(bar, longest, several, caveats.all, page->out);
    fputs(
        "<ul class=key><li><span class='chip wire'></span>wire</li>"
        "<li><span class='chip stack'></span>stack</li></ul>\n",
        page->out);
    figure_close(page);
}

void draw_splits(sheet *page) {
    json_t *charts = json_object();
    size_t i = 0;
    const json_t *document = NULL;
    json_array_foreach(page->files, i, document) {
        const json_t *wires = json_object_get(json_object_get(document, "attribution"), "wires");
        json_t *index = index_labelled(json_object_get(document, "results"));
        for (size_t w = 0; w < json_array_size(wires); w++)
            add_wire(charts, index, json_array_get(wires, w));
        json_decref(index);
    }
    section_open(
        page, "Wire and stack",
        "The wire's part is what the floor takes: the least code that can move the message "
        "on that wire. The rest is the stack's.");
    for (void *at = json_object_iter(charts); at; at = json_object_iter_next(charts, at))
        put_chart(page, json_object_iter_key(at), json_object_iter_value(at));
    section_close(page);
    json_decref(charts);
}
