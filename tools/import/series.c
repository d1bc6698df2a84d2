#include "tools/import/series.h"

#include <stdlib.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

#define SIZE_KEY_MAX 24

static const char *size_key(const json_t *record, char key[SIZE_KEY_MAX]) {
    snprintf(key, SIZE_KEY_MAX, "%zu", (size_t)get_count(record, "size"));
    return key;
}

static json_t *conditions_of(const json_t *record) {
    json_t *conditions = json_object();
    json_object_update(conditions, json_object_get(record, "link"));
    json_object_update(conditions, json_object_get(record, "settings"));
    json_object_del(conditions, "cq_moderation"); /* perftest chooses it by the size */
    return conditions;
}

/* A program is {"all": its series by number, "latest": the newest one's sizes, by conditions}. A
 * series is {"conditions", "sizes"}, and sizes are records by size, as is `run`, which it takes. */
static void add_run(json_t *programs, json_t *run) {
    const json_t *first = json_object_iter_value(json_object_iter(run));
    json_t *name = json_sprintf("%s %s %s", get_text(first, "pattern"),
                                get_text(first, "transport"), get_text(first, "tool"));
    json_t *program = ensure_object(programs, json_string_value(name));
    json_t *conditions = conditions_of(first);
    char *const key = must(json_dumps(conditions, JSON_SORT_KEYS));
    json_t *sizes = json_object_get(ensure_object(program, "latest"), key);
    for (void *at = json_object_iter(run); at && sizes; at = json_object_iter_next(run, at)) {
        if (json_object_get(sizes, json_object_iter_key(at))) sizes = NULL;
    }
    if (sizes) {
        json_object_update(sizes, run);
    } else {
        char number[SIZE_KEY_MAX];
        snprintf(number, sizeof number, "%zu", json_object_size(ensure_object(program, "all")) + 1);
        json_object_set_new(ensure_object(program, "all"), number,
                            json_pack("{sO sO}", "conditions", conditions, "sizes", run));
        json_object_set(ensure_object(program, "latest"), key, run);
    }
    free(key);
    json_decref(conditions);
    json_decref(name);
    json_decref(run);
}

/* The conditions that two series state differently. */
static json_t *differing(json_t *all) {
    json_t *seen = json_object();
    json_t *keys = json_object();
    const char *number = NULL, *key = NULL;
    json_t *series = NULL, *value = NULL;
    json_object_foreach(all, number, series) {
        json_object_foreach(json_object_get(series, "conditions"), key, value) {
            if (json_is_null(value)) continue;
            const json_t *before = json_object_get(seen, key);
            if (before && !json_equal(before, value)) json_object_set(keys, key, json_true());
            json_object_set(seen, key, value);
        }
    }
    json_decref(seen);
    return keys;
}

static json_t *label_of(const char *number, const json_t *conditions, json_t *keys) {
    char *text = NULL;
    size_t length = 0, named = 0;
    FILE *out = must(open_memstream(&text, &length));
    fputs(number, out);
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        const char *key = json_object_iter_key(at);
        if (!*get_text(conditions, key) && !get_count(conditions, key)) continue;
        fprintf(out, "%s%s %s", named++ ? ", " : " (", key, get_text(conditions, key));
        if (get_count(conditions, key)) fprintf(out, "%zu", (size_t)get_count(conditions, key));
    }
    if (named) fputc(')', out);
    fclose(out);
    json_t *label = new_text(text);
    free(text);
    return label;
}

static void label_each(json_t *all) {
    json_t *keys = differing(all);
    const char *number = NULL, *size = NULL;
    json_t *series = NULL, *record = NULL;
    json_object_foreach(all, number, series) {
        json_t *label = label_of(number, json_object_get(series, "conditions"), keys);
        json_object_foreach(json_object_get(series, "sizes"), size, record) {
            json_object_set(record, "run", label);
        }
        json_decref(label);
    }
    json_decref(keys);
}

void series_label(const json_t *records) {
    json_t *programs = json_object();
    json_t *run = NULL;
    for (size_t i = 0; i < json_array_size(records); i++) {
        char key[SIZE_KEY_MAX];
        json_t *record = json_array_get(records, i);
        const json_t *next = json_array_get(records, i + 1);
        if (!run) run = json_object();
        json_object_set(run, size_key(record, key), record);
        if (next && get_count(next, "row") == get_count(record, "row")) continue;
        add_run(programs, run);
        run = NULL;
    }
    for (void *at = json_object_iter(programs); at; at = json_object_iter_next(programs, at)) {
        json_t *all = json_object_get(json_object_iter_value(at), "all");
        if (json_object_size(all) > 1) label_each(all);
    }
    json_decref(programs);
}
