#include "tools/report/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/textfile.h"
#include "tools/import/import.h"
#include "tools/report/facets.h"

static json_t *load(const char *path, document_depth depth, xp_error *why) {
    const bool piped = !strcmp(path, "-");
    const char *name = piped ? "standard input" : path;
    char *text = textfile_read(piped ? "/dev/stdin" : path, DOCUMENT_MIB_MAX, why);
    if (!text) return NULL;
    json_t *document = text[strspn(text, " \t\n")] == '{' ? document_parse(name, text, depth, why)
                                                          : import_text(name, text, why);
    free(text);
    return document;
}

/* The last part of a path, unless another has the same. */
static const char *short_name(const text_list *paths, const char *path) {
    for (size_t i = 0; i < paths->count; i++) {
        const char *other = paths->items[i];
        if (strcmp(other, path) != 0 && !strcmp(basename(other), basename(path))) return path;
    }
    return strcmp(path, "-") != 0 ? basename(path) : "standard input";
}

/* `taken` counts the uses of each name. */
static void add_document(json_t *bundle, json_t *taken, const char *wanted, json_t *document) {
    json_t *name = json_string(wanted);
    if (!name) name = new_text(wanted); /* not UTF-8 */
    const uint64_t uses = get_count(taken, json_string_value(name)) + 1;
    json_object_set_new(taken, json_string_value(name), new_count(uses));
    json_t *unique = uses == 1 ? json_incref(name)
                               : json_sprintf("%s (%zu)", json_string_value(name), (size_t)uses);
    json_t *records = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(records); i++)
        json_object_set(json_array_get(records, i), "file", unique);
    json_object_set_new(document, "file", unique);
    json_array_extend(json_object_get(bundle, "results"), records);
    json_array_append(json_object_get(bundle, "files"), document);
    json_decref(name);
}

/* Undoes print_bundle_json(). False if the document is not that of several files. */
static bool add_parts(json_t *bundle, json_t *taken, const json_t *merged) {
    const json_t *parts = json_object_get(merged, "files");
    json_t *records = grouped_by(json_object_get(merged, "results"), "file");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        json_object_set(part, "results", json_object_get(records, get_text(part, "file")));
        json_object_del(records, get_text(part, "file"));
        add_document(bundle, taken, get_text(part, "file"), part);
    }
    /* Records that name none of the files are kept all the same. */
    for (void *at = json_object_iter(records); at && json_array_size(parts);
         at = json_object_iter_next(records, at)) {
        json_t *part = json_pack("{sO}", "results", json_object_iter_value(at));
        add_document(bundle, taken,
                     *json_object_iter_key(at) ? json_object_iter_key(at) : "unnamed", part);
        json_decref(part);
    }
    json_decref(records);
    return json_array_size(parts) != 0;
}

json_t *bundle_load(const text_list *paths, document_depth depth, xp_error *why) {
    json_t *bundle = json_pack("{s[] s[]}", "files", "results");
    json_t *taken = json_object();
    for (size_t i = 0; i < paths->count && bundle; i++) {
        json_t *document = load(paths->items[i], depth, why);
        if (!document) {
            json_decref(bundle);
            bundle = NULL;
        } else if (!add_parts(bundle, taken, document)) {
            add_document(bundle, taken, short_name(paths, paths->items[i]), document);
        }
        json_decref(document);
    }
    json_decref(taken);
    return bundle;
}

json_t *bundle_patterns(const json_t *bundle) {
    const json_t *records = json_object_get(bundle, "results");
    json_t *patterns = grouped_by(records, "pattern");
    if (json_array_size(json_object_get(bundle, "files")) == 1) return patterns;
    for (void *at = json_object_iter(patterns); at; at = json_object_iter_next(patterns, at))
        sort_by_size(json_object_iter_value(at));
    return patterns;
}

void print_bundle_json(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    if (json_array_size(files) == 1) {
        document_print(json_array_get(files, 0), out);
        return;
    }
    json_t *parts = json_array();
    for (size_t i = 0; i < json_array_size(files); i++) {
        json_t *part = json_copy(json_array_get(files, i));
        json_object_del(part, "results");
        json_array_append_new(parts, part);
    }
    json_t *merged =
        json_pack("{si ss ss so sO}", "format", DOCUMENT_FORMAT, "version", xp_version(), "command",
                  "report", "files", parts, "results", json_object_get(bundle, "results"));
    document_print(merged, out);
    json_decref(merged);
}
