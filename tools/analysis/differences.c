#include "tools/analysis/differences.h"

#include <stdbool.h>
#include <stdlib.h>

#include "bench/base/must.h"

static bool absent(const json_t *value) {
    return !value || json_is_null(value);
}

static void add_key(json_t *found, const char *path, const char *key, json_t *old,
                    json_t *changed) {
    json_t *deeper = must(json_sprintf("%s%s%s", path, *path ? " " : "", key));
    differences_add(found, json_string_value(deeper), json_object_get(old, key),
                    json_object_get(changed, key));
    json_decref(deeper);
}

/* The parser bounds the depth. */
void differences_add(json_t *found, const char *path, json_t *old, json_t *changed) {
    const char *key = NULL;
    json_t *value = NULL;
    if (json_equal(old, changed) || (absent(old) && absent(changed))) return;
    if ((absent(old) || json_is_object(old)) && (absent(changed) || json_is_object(changed))) {
        json_object_foreach(old, key, value) add_key(found, path, key, old, changed);
        json_object_foreach(changed, key, value) {
            if (!json_object_get(old, key)) add_key(found, path, key, old, changed);
        }
        return;
    }
    json_t *entry = json_pack("{ss sO? sO?}", "what", path, "old", old, "new", changed);
    char *name = must(json_dumps(entry, JSON_COMPACT));
    json_object_set_new(found, name, entry);
    free(name);
}
