/* The steps of `shift`, rank by rank. */
#include <math.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "core/units.h"
#include "tools/report/facets.h"
#include "tools/report/grid.h"
#include "tools/report/html/sheet.h"

enum {
    WIDTH = 440,
    HEIGHT = 400,
    LEFT = 52,
    TOP = 6,
    SIDE = 350,
    SIDE_MAX = 64,
    TICKS_MAX = 8,
    KEY_STEPS = 5
};

/* The colours span at least this ratio, so that an even run looks even. */
#define SPAN_MIN 4.0

typedef struct heat {
    const json_t *record;
    const json_t *rows;
    size_t side;
    uint64_t ranks_per_cell;
    double low;
    double high;
    FILE *out;
} heat;

/* NaN where there is no step. */
static double step_us(const heat *map, size_t from, size_t to) {
    const double us = json_number_value(json_array_get(json_array_get(map->rows, from), to));
    return us > 1e-9 && us < 1e15 ? us : (double)NAN;
}

/* From pale yellow to dark red, darker all the way, which survives grey and colour blindness. */
static void put_colour(const heat *map, double us) {
    const double share = log(us / map->low) / log(map->high / map->low);
    fprintf(map->out, "hsl(%.0f,90%%,%.0f%%)", 52 - 62 * share, 88 - 62 * share);
}

static void put_ranks(const heat *map, size_t cell) {
    const uint64_t rank = cell * map->ranks_per_cell;
    const json_t *place = json_array_get(json_object_get(map->record, "placement"), rank);
    fprintf(map->out, "%zu%s@", (size_t)rank, map->ranks_per_cell > 1 ? "…" : "");
    put_text(get_text(place, "host"), XML, map->out);
}

static void put_cells(const heat *map) {
    fprintf(map->out, "<g class=cells transform='translate(%d %d) scale(%.4f)'>\n", LEFT, TOP,
            (double)SIDE / (double)map->side);
    for (size_t cell = 0; cell < map->side * map->side; cell++) {
        const size_t from = cell / map->side;
        const size_t to = cell % map->side;
        if (isnan(step_us(map, from, to))) continue;
        fprintf(map->out, "<rect x=%zu y=%zu width=1 height=1 fill='", to, from);
        put_colour(map, step_us(map, from, to));
        fputs("'><title>", map->out);
        put_ranks(map, from);
        fputs(" to ", map->out);
        put_ranks(map, to);
        fprintf(map->out, ": %.*g µs</title></rect>\n", stats_digits(step_us(map, from, to)),
                step_us(map, from, to));
    }
    fputs("</g>\n", map->out);
}

static void put_axes(const heat *map) {
    for (size_t cell = 0; cell < map->side; cell += 1 + (map->side - 1) / TICKS_MAX) {
        const double middle = ((double)cell + 0.5) * SIDE / (double)map->side;
        const size_t rank = cell * map->ranks_per_cell;
        fprintf(map->out, "<text x=%.1f y=%d>%zu</text><text class=end x=%d y=%.1f>%zu</text>\n",
                LEFT + middle, TOP + SIDE + 16, rank, LEFT - 4, TOP + middle + 4, rank);
    }
    fprintf(map->out,
            "<text x=%d y=%d>to rank</text>"
            "<text transform='translate(14 %d) rotate(-90)'>from rank</text>\n",
            LEFT + SIDE / 2, HEIGHT - 8, TOP + SIDE / 2);
}

static void put_key(const heat *map) {
    fputs("<ul class=key>", map->out);
    for (int step = 0; step < KEY_STEPS; step++) {
        const double us = map->low * pow(map->high / map->low, step / (KEY_STEPS - 1.0));
        fputs("<li><span class=chip style='background:", map->out);
        put_colour(map, us);
        fputs("'></span>", map->out);
        put_new(figure_text((estimate){us, NAN, NAN}, 1), XML, map->out);
        fputs(" µs</li>", map->out);
    }
    fputs("</ul>\n", map->out);
}

static void draw(sheet *page, const json_t *record, json_t *facets) {
    const json_t *matrix = json_object_get(record, "step_matrix");
    heat map = {record, json_object_get(matrix, "mean_us"),
                .ranks_per_cell = MAX(get_count(matrix, "ranks_per_cell"), 1), .low = HUGE_VAL,
                .out = page->out};
    map.side = MIN(json_array_size(map.rows), SIDE_MAX);
    for (size_t cell = 0; cell < map.side * map.side; cell++) {
        map.low = fmin(map.low, step_us(&map, cell / map.side, cell % map.side));
        map.high = fmax(map.high, step_us(&map, cell / map.side, cell % map.side));
    }
    if (map.high == 0) return;
    map.high = fmax(map.high, SPAN_MIN * map.low);
    char size[XP_UNIT_TEXT_MAX];
    json_t *name = full_name(record, facets, "");
    json_t *title = json_sprintf("%s, size %s", json_string_value(name),
                                 xp_format_size(get_count(record, "size"), size));
    json_decref(name);
    if (!figure_open(page, title, (caveat_tally){caveats_of(record), caveats_of(record)})) return;
    fprintf(page->out, "<svg viewBox='0 0 %d %d' role=img aria-label='mean step, rank by rank'>\n",
            WIDTH, HEIGHT);
    put_cells(&map);
    put_axes(&map);
    fputs("</svg>\n", page->out);
    put_key(&map);
    figure_close(page);
}

void draw_heat_maps(sheet *page) {
    const json_t *records = json_object_get(page->patterns, "shift");
    json_t *facets = facets_of(records);
    section_open(page, "Rank by rank",
                 "The mean time of the <code>shift</code> step in which one rank sends to another. "
                 "A slow host is a dark row or column. Each map has its own scale.");
    for (size_t i = 0; i < json_array_size(records); i++)
        draw(page, json_array_get(records, i), facets);
    section_close(page);
    json_decref(facets);
}
