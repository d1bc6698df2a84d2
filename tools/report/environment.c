#include "tools/report/environment.h"

#include <stdlib.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/xport.h"
#include "tools/report/facets.h"
#include "tools/report/grid.h"

#define COLUMNS_MAX (GRID_COLUMNS_MAX - 2)

/* Adds each leaf to `flat`, under the keys that lead to it. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the document, which jansson bounds */
static void flatten(json_t *flat, const char *path, json_t *tree) {
    if (!json_is_object(tree)) {
        if (tree && !json_is_null(tree)) json_object_set(flat, path, tree);
        return;
    }
    for (void *at = json_object_iter(tree); at; at = json_object_iter_next(tree, at)) {
        json_t *deeper = json_sprintf("%s%s%s", path, *path ? " " : "", json_object_iter_key(at));
        flatten(flat, json_string_value(deeper), json_object_iter_value(at));
        json_decref(deeper);
    }
}

/* A column is {title, flat}. With `lack_differs` false, only values that are there can differ. */
static bool differs(const json_t *columns, const char *key, bool lack_differs) {
    const json_t *seen = NULL;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *value =
            json_object_get(json_object_get(json_array_get(columns, i), "flat"), key);
        if (value ? seen && !json_equal(seen, value) : lack_differs) return true;
        if (value) seen = value;
    }
    return false;
}

static void add_lines(grid *table, const json_t *columns, json_t *keys, bool differing) {
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        if (json_is_true(json_object_iter_value(at)) != differing) continue;
        const char *key = json_object_iter_key(at);
        grid_titles(table, (const char *[]){"", key, NULL});
        table->marked += differing;
        for (size_t i = 0; i < json_array_size(columns) && i < COLUMNS_MAX; i++)
            grid_value(table,
                       json_object_get(json_object_get(json_array_get(columns, i), "flat"), key));
    }
}

typedef struct comparison {
    const char *title;
    bool lack_differs;
    bool differences_only;
} comparison;

static bool takes_part(const json_t *column, const json_t *keys) {
    json_t *flat = json_object_get(column, "flat");
    for (void *at = json_object_iter(flat); at; at = json_object_iter_next(flat, at)) {
        if (get_flag(keys, json_object_iter_key(at))) return true;
    }
    return false;
}

/* Takes `columns`. */
static void print_columns(json_t *columns, comparison how, dialect kind, FILE *out) {
    json_t *keys = json_object();
    for (size_t i = 0; i < json_array_size(columns); i++)
        json_object_update(keys, json_object_get(json_array_get(columns, i), "flat"));
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        json_object_iter_set_new(
            keys, at, json_boolean(differs(columns, json_object_iter_key(at), how.lack_differs)));
    }
    for (size_t i = json_array_size(columns); i-- > 0 && !how.lack_differs;) {
        if (!takes_part(json_array_get(columns, i), keys)) json_array_remove(columns, i);
    }
    grid table = grid_new(GRID_COLUMNS_MAX);
    grid_titles(&table, (const char *[]){"", how.title, NULL});
    for (size_t i = 0; i < json_array_size(columns); i++)
        grid_text(&table, get_text(json_array_get(columns, i), "title"));
    add_lines(&table, columns, keys, true);
    if (!how.differences_only) add_lines(&table, columns, keys, false);
    if (json_array_size(table.rows) > 1) {
        if (kind == PLAIN) fputc('\n', out);
        grid_finish_as(&table, kind, out);
    } else {
        json_decref(table.rows);
    }
    if (json_array_size(columns) > COLUMNS_MAX)
        fprintf(out, "%zu further columns are left out.\n", json_array_size(columns) - COLUMNS_MAX);
    json_decref(keys);
    json_decref(columns);
}

static void add_hosts(json_t *columns, const json_t *document, bool several) {
    json_t *hosts = json_object_get(document, "hosts");
    json_t *kinds = json_object();
    for (void *at = json_object_iter(hosts); at; at = json_object_iter_next(hosts, at)) {
        char *facts =
            must(json_dumps(json_object_iter_value(at), JSON_ENCODE_ANY | JSON_SORT_KEYS));
        json_t *name = json_string(json_object_iter_key(at));
        group_add(kinds, facts, name);
        json_decref(name);
        free(facts);
    }
    for (void *at = json_object_iter(kinds); at; at = json_object_iter_next(kinds, at)) {
        const json_t *names = json_object_iter_value(at);
        const char *first = json_string_value(json_array_get(names, 0));
        char others[XP_NAME_MAX] = "";
        if (json_array_size(names) > 1)
            snprintf(others, sizeof others, " and %zu like it", json_array_size(names) - 1);
        json_t *flat = json_object();
        flatten(flat, "xport", json_object_get(document, "version"));
        flatten(flat, "", json_object_get(hosts, first));
        json_t *title = json_sprintf("%s%s%s%s", several ? get_text(document, "file") : "",
                                     several ? ": " : "", first, others);
        json_array_append_new(columns, json_pack("{so so}", "title", title, "flat", flat));
    }
    json_decref(kinds);
}

/* Of each transport's first record. */
static void add_settings(json_t *columns, const json_t *document) {
    static const char *const keys[] = {"wire", "scope", "link", "settings", "env"};
    json_t *rows = grouped_by(json_object_get(document, "results"), "transport");
    json_t *flat = json_object();
    for (void *at = json_object_iter(rows); at; at = json_object_iter_next(rows, at)) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            json_t *path = json_sprintf("%s: %s", json_object_iter_key(at), keys[i]);
            flatten(flat, json_string_value(path),
                    json_object_get(json_array_get(json_object_iter_value(at), 0), keys[i]));
            json_decref(path);
        }
    }
    json_array_append_new(columns,
                          json_pack("{ss so}", "title", get_text(document, "file"), "flat", flat));
    json_decref(rows);
}

void print_environment(const json_t *bundle, bool differences_only, dialect kind, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    const bool several = json_array_size(files) > 1;
    json_t *hosts = json_array();
    json_t *settings = json_array();
    for (size_t i = 0; i < json_array_size(files); i++) {
        add_hosts(hosts, json_array_get(files, i), several);
        if (several) add_settings(settings, json_array_get(files, i));
    }
    print_columns(
        hosts, (comparison){differences_only ? "hosts differ in" : "host", true, differences_only},
        kind, out);
    print_columns(settings, (comparison){"settings differ in", false, true}, kind, out);
}
