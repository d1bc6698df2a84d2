#include "tools/report/html/chart.h"

#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/summary.h"
#include "tools/report/facets.h"

typedef struct batch {
    plot_line lines[PLOT_HUES];
    size_t count;
    const json_t *records[PLOT_HUES]; /* of each line */
    bool continues;                   /* a figure that had no room for these */
} batch;

static json_t *line_name(const chart *kind, const json_t *record, json_t *facets, bool sized) {
    char size[XP_UNIT_TEXT_MAX];
    json_t *name = full_name(record, facets, kind->along);
    if (!sized) return name;
    json_t *longer = json_sprintf("%s, size %s", json_string_value(name),
                                  xp_format_size(get_count(record, "size"), size));
    json_decref(name);
    return longer;
}

/* A record that repeats a place on its line, as a spec given twice does, starts another. */
static void add_to_line(json_t *lines, json_t *uses, const json_t *name, const json_t *place,
                        json_t *record) {
    json_t *spot = json_sprintf("%s\n%s", json_string_value(name), json_string_value(place));
    const uint64_t use = get_count(uses, json_string_value(spot)) + 1;
    json_object_set_new(uses, json_string_value(spot), new_count(use));
    json_t *numbered =
        json_sprintf(use > 1 ? "%s (%zu)" : "%s", json_string_value(name), (size_t)use);
    group_add(lines, json_string_value(numbered), record);
    json_decref(numbered);
    json_decref(spot);
}

/* Records by line, by family. A family is the lines that differ only in their file. */
static json_t *families_of(const chart *kind, const json_t *records) {
    json_t *families = json_object();
    json_t *uses = json_object();
    json_t *facets = facets_of(records);
    json_t *kin_facets = json_copy(facets);
    json_object_del(kin_facets, "file");
    const bool sized = strcmp(kind->along, "size") != 0 && sizes_vary(records);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_t *family = line_name(kind, record, kin_facets, sized);
        json_t *name = line_name(kind, record, facets, sized);
        json_t *place = facet_text(record, kind->along);
        add_to_line(ensure_object(families, json_string_value(family)), uses, name, place, record);
        json_decref(place);
        json_decref(name);
        json_decref(family);
    }
    json_decref(kin_facets);
    json_decref(facets);
    json_decref(uses);
    return families;
}

static int by_place(const void *a, const void *b) {
    const uint64_t left = ((const plot_point *)a)->at;
    const uint64_t right = ((const plot_point *)b)->at;
    return (left > right) - (left < right);
}

static void find_points(const chart *kind, json_t *records, plot_line *line) {
    sort_by_size(records);
    line->points =
        must_calloc(json_array_size(records) * CHART_POINTS_PER_RECORD, sizeof *line->points);
    const json_t *before = NULL;
    for (size_t i = 0; i < json_array_size(records); i++) {
        plot_point found[CHART_POINTS_PER_RECORD] = {0};
        const size_t count = kind->points(kind, before, json_array_get(records, i), found);
        for (const plot_point *point = found; point < found + count; point++) {
            if (plot_takes(&kind->axes, point->y.value)) {
                line->points[line->count++] = *point;
                before = json_array_get(records, i);
            } else {
                json_decref(point->change);
            }
        }
    }
    qsort(line->points, line->count, sizeof *line->points, by_place);
}

static bool style_is_taken(const batch *all, const plot_line *line) {
    for (size_t i = 0; i < all->count; i++) {
        if (all->lines[i].hue == line->hue && all->lines[i].dash == line->dash) return true;
    }
    return false;
}

/* By a name that does not depend on what else is in the chart. */
static size_t hue_of(sheet *page, const chart *kind, const json_t *record) {
    json_t *facets = json_pack("{sn}", "run");
    json_object_update(facets, json_object_get(record, "sweep"));
    json_t *name = full_name(record, facets, kind->along);
    json_t *hue = json_object_get(page->hues, json_string_value(name));
    if (!hue) {
        hue = new_count(json_object_size(page->hues) % PLOT_HUES);
        json_object_set_new(page->hues, json_string_value(name), hue);
    }
    json_decref(name);
    json_decref(facets);
    return (size_t)json_integer_value(hue);
}

static size_t dash_of(const sheet *page, const json_t *record) {
    for (size_t i = 0; i < json_array_size(page->files); i++) {
        if (text_is(json_array_get(page->files, i), "file", get_text(record, "file")))
            return i % PLOT_DASHES;
    }
    return 0;
}

/* A row has a colour, and a file a dash. */
static void choose_style(sheet *page, const chart *kind, const batch *all, const json_t *record,
                         plot_line *line) {
    line->hue = hue_of(page, kind, record);
    line->dash = dash_of(page, record);
    while (style_is_taken(all, line)) line->hue = (line->hue + 1) % PLOT_HUES;
}

/* A caveat that holds for only some lines is repeated on those. */
static caveat_tally add_remarks(const chart *kind, batch *all) {
    caveat_tally tally = CAVEAT_TALLY_NEW;
    unsigned own[PLOT_HUES] = {0};
    for (size_t i = 0; i < all->count; i++) {
        for (size_t r = 0; r < json_array_size(all->records[i]); r++) {
            const unsigned caveats = caveats_of(json_array_get(all->records[i], r));
            tally_add(&tally, caveats);
            own[i] |= caveats;
        }
    }
    for (size_t i = 0; i < all->count; i++) {
        const bool mean =
            kind->figure == typical_latency && any_that(all->records[i], is_mean_only);
        const char *caveats = caveats_text(own[i] & ~tally.all);
        snprintf(all->lines[i].remark, sizeof all->lines[i].remark, "%s%s%s", mean ? "mean" : "",
                 mean && *caveats ? ", " : "", caveats);
    }
    return tally;
}

static void flush(sheet *page, const chart *kind, const json_t *title, batch *all) {
    if (!all->count) return;
    json_t *caption =
        json_sprintf("%s%s", json_string_value(title), all->continues ? ", further rows" : "");
    if (figure_open(page, caption, add_remarks(kind, all))) {
        plot_draw(&kind->axes, all->lines, all->count, page->out);
        figure_close(page);
    }
    for (plot_line *line = all->lines; line < all->lines + all->count; line++) {
        for (size_t i = 0; i < line->count; i++) json_decref(line->points[i].change);
        free(line->points);
    }
    *all = (batch){.continues = true};
}

void chart_draw(sheet *page, const chart *kind, json_t *title, const json_t *records) {
    json_t *families = section_overflows(page) ? NULL : families_of(kind, records);
    batch all = {0};
    const char *family = NULL;
    json_t *lines = NULL;
    json_object_foreach(families, family, lines) {
        const char *name = NULL;
        json_t *members = NULL;
        if (all.count + json_object_size(lines) > PLOT_HUES) flush(page, kind, title, &all);
        json_object_foreach(lines, name, members) {
            plot_line line = {.name = name};
            find_points(kind, members, &line);
            if (!line.count) {
                free(line.points);
                continue;
            }
            if (all.count == PLOT_HUES) flush(page, kind, title, &all);
            choose_style(page, kind, &all, json_array_get(members, 0), &line);
            all.records[all.count] = members;
            all.lines[all.count++] = line;
        }
    }
    flush(page, kind, title, &all);
    json_decref(families);
    json_decref(title);
}
