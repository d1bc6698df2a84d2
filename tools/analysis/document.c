#include "tools/analysis/document.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/textfile.h"
#include "core/error.h"

#define RECORD_DEPTH 3 /* the document, its results, a record */
#define ROUNDS_KEY "\"rounds\":"

/* Past the string that opens at `at`. */
static const char *past_string(const char *at) {
    for (at++; *at && *at != '"'; at++) at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Past the array whose first item is at `at`, counting the objects in it. */
static const char *past_rounds(const char *at, size_t *count) {
    for (size_t depth = 1; depth && *(at += strcspn(at, "\"[]{}"));) {
        if (*at == '"') {
            at = past_string(at);
            continue;
        }
        *count += depth == 1 && *at == '{';
        depth = *at == '[' || *at == '{' ? depth + 1 : depth - 1;
        at++;
    }
    return at;
}

/* The first item of the rounds that start at `at`, or NULL if none do. */
static const char *into_rounds(const char *at) {
    if (strncmp(at, ROUNDS_KEY, strlen(ROUNDS_KEY)) != 0) return NULL;
    at += strlen(ROUNDS_KEY);
    at += *at == ' ';
    return *at == '[' ? at + 1 : NULL;
}

/* Raw rounds are most of a file. They give way to their number, which is never longer. */
static char *skim(const char *text) {
    char *const out = must(malloc(strlen(text) + 2));
    char *to = out;
    for (size_t depth = 0; *text;) {
        const char *const rounds = depth == RECORD_DEPTH ? into_rounds(text) : NULL;
        if (rounds) {
            size_t count = 0;
            text = past_rounds(rounds, &count);
            to += sprintf(to, ROUNDS_KEY "%zu", count);
            continue;
        }
        if (*text == '[' || *text == '{') depth++;
        if (*text == ']' || *text == '}') depth--;
        const char *next = *text == '"' ? past_string(text) : text + 1;
        to = mempcpy(to, text, (size_t)(next - text));
        text = *text == '\n' ? next + strspn(next, " ") : next;
    }
    *to = '\0';
    return out;
}

static int check(const char *path, const json_t *document, xp_error *why) {
    const json_int_t format = json_integer_value(json_object_get(document, "format"));
    const json_t *records = json_object_get(document, "results");
    if (format > DOCUMENT_FORMAT) {
        return xp_error_set(why, -EINVAL,
                            "%.200s is in format %lld, and this xport reads %d: upgrade it", path,
                            format, DOCUMENT_FORMAT);
    }
    const bool judges =
        json_object_get(document, "regress") || json_object_get(document, "problems");
    if (format != DOCUMENT_FORMAT || !(json_is_array(records) || (judges && !records))) {
        return xp_error_set(why, -EINVAL, "%.200s is not a result file: save one with -o", path);
    }
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (*get_text(record, "pattern") && *get_text(record, "transport") &&
            json_is_integer(json_object_get(record, "size")) && get_real(record, "size") >= 0) {
            continue;
        }
        return xp_error_set(why, -EINVAL, "%.200s: result %zu lacks its pattern, transport or size",
                            path, i + 1);
    }
    return 0;
}

json_t *document_parse(const char *path, const char *text, document_depth depth, xp_error *why) {
    json_error_t error;
    char *less = depth == DOCUMENT_SKIMMED ? skim(text) : NULL;
    json_t *document = json_loads(less ? less : text, 0, &error);
    free(less);
    /* Skimming shifts the line that an error is on. */
    if (!document && depth == DOCUMENT_SKIMMED) document = json_loads(text, 0, &error);
    if (!document) {
        xp_error_set(why, -EINVAL, "%.150s, line %d: not a whole result file: %s", path, error.line,
                     error.text);
    } else if (check(path, document, why)) {
        json_decref(document);
        document = NULL;
    }
    return document;
}

static bool has_rounds(const json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (!json_array_size(json_object_get(json_array_get(records, i), "rounds"))) return false;
    }
    return records != NULL;
}

json_t *document_load(const char *path, xp_error *why) {
    char *text = textfile_read(path, DOCUMENT_MIB_MAX, why);
    json_t *document = text ? document_parse(path, text, DOCUMENT_WHOLE, why) : NULL;
    free(text);
    if (!document || has_rounds(json_object_get(document, "results"))) return document;
    json_decref(document);
    xp_error_set(why, -EINVAL, "%.200s lacks results with their rounds: save a run with -o", path);
    return NULL;
}

double record_rounds(const json_t *record) {
    const json_t *rounds = json_object_get(record, "rounds");
    return json_is_array(rounds) ? (double)json_array_size(rounds) : get_real(record, "rounds");
}

const json_t *last_of_row(const json_t *entries, const json_t *like) {
    for (size_t i = json_array_size(entries); i-- > 0;) {
        const json_t *entry = json_array_get(entries, i);
        if (get_count(entry, "row") == get_count(like, "row")) return entry;
    }
    return NULL;
}

void document_print(const json_t *document, FILE *out) {
    json_dumpf(document, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    fputc('\n', out);
}
