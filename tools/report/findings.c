#include "tools/report/findings.h"

#include <string.h>

#include "bench/base/json.h"
#include "tools/analysis/findings.h"
#include "tools/analysis/summary.h"
#include "tools/report/grid.h"

/* Whether `row` only adds a setting to the spec of another that is unavailable. */
static bool is_variant(const json_t *row, const json_t *unavailable) {
    const char *spec = get_text(row, "transport");
    for (size_t i = 0; i < json_array_size(unavailable); i++) {
        const char *base = get_text(json_array_get(unavailable, i), "transport");
        const size_t len = strlen(base);
        if (!strncmp(spec, base, len) && (spec[len] == ':' || spec[len] == ',')) return true;
    }
    return false;
}

json_t *without_deep(const json_t *document) {
    const json_t *records = json_object_get(document, "results");
    const json_t *unavailable = json_object_get(document, "unavailable");
    json_t *kept = json_array();
    json_t *missing = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (!record_is_deep(record)) json_array_append(kept, record);
    }
    const bool deep = json_array_size(kept) < json_array_size(records);
    for (size_t i = 0; i < json_array_size(unavailable); i++) {
        json_t *row = json_array_get(unavailable, i);
        if (!deep || !is_variant(row, unavailable)) json_array_append(missing, row);
    }
    json_t *copy = json_copy((json_t *)document); /* which only reads it */
    json_object_update_new(copy, json_pack("{so so}", "results", kept, "unavailable", missing));
    return copy;
}

static const char *name_of(const json_t *record) {
    return get_text(record, "label") + strlen(DEEP_PREFIX);
}

/* Each stack's records by name. They are neighbours, so a name that repeats starts the next. */
static json_t *stacks_of(const json_t *records, json_t *lines) {
    json_t *stacks = json_array();
    json_t *stack = NULL;
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (!record_is_deep(record)) continue;
        if (!stack || json_object_get(stack, name_of(record))) {
            json_array_append_new(stacks, stack = json_object());
        }
        json_object_set(stack, name_of(record), record);
        if (!json_object_get(lines, name_of(record)) || get_flag(record, "shared_cores")) {
            json_object_set(lines, name_of(record), record);
        }
    }
    return stacks;
}

static void add_line(grid *table, const json_t *example, const json_t *stacks) {
    const bool timed = *get_text(example, "latency_is");
    grid_row(table);
    grid_text(table, name_of(example));
    grid_text(table, timed ? "median us" : "GB/s");
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        const json_t *record = json_object_get(json_array_get(stacks, i), name_of(example));
        grid_figure(table, metric_estimate(record, timed ? METRIC_P50 : METRIC_BYTES),
                    timed ? 1 : 1e9);
    }
    if (get_flag(example, "shared_cores")) grid_text(table, "cores shared");
}

void print_deep(const json_t *document, FILE *out) {
    json_t *lines = json_object();
    json_t *stacks = stacks_of(json_object_get(document, "results"), lines);
    if (json_array_size(stacks)) {
        grid table = grid_new(2);
        grid_titles(&table, (const char *[]){"deep", "", NULL});
        for (size_t i = 0; i < json_array_size(stacks); i++) {
            const json_t *first =
                json_object_iter_value(json_object_iter(json_array_get(stacks, i)));
            grid_take(&table, json_sprintf("%s%s", get_text(first, "transport"),
                                           get_flag(first, "emulated") ? "*" : ""));
        }
        for (void *at = json_object_iter(lines); at; at = json_object_iter_next(lines, at)) {
            add_line(&table, json_object_iter_value(at), stacks);
        }
        fputc('\n', out);
        grid_finish(&table, out);
        fputs("These times are not halved: each runs to the acknowledgement.\n", out);
    }
    json_decref(stacks);
    json_decref(lines);
}

static void put_part(const char *before, const json_t *finding, const char *key, FILE *out) {
    fputs(before, out);
    put_text(get_text(finding, key), PLAIN, out);
}

static bool same(const json_t *a, const json_t *b, const char *key) {
    return !strcmp(get_text(a, key), get_text(b, key));
}

/* Neighbours that differ only in their transport share a row. */
void print_findings(const json_t *document, FILE *out) {
    const json_t *findings = json_object_get(document, "findings");
    if (json_array_size(findings)) fputs("\nFindings\n", out);
    bool joined = false;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *one = json_array_get(findings, i);
        const json_t *following = json_array_get(findings, i + 1);
        if (!joined) put_part("", one, "rule", out);
        put_part(joined ? " and " : " on ", one, "transport", out);
        joined = same(one, following, "evidence") && same(one, following, "next");
        if (joined) continue;
        put_part(": ", one, "evidence", out);
        put_part("\n  next: ", one, "next", out);
        fputc('\n', out);
    }
}
