#include "tools/report/doctor.h"

#include <string.h>

#include "bench/base/json.h"

#define VALUE_COLUMN 30

static void print_value(const char *key, const json_t *value, FILE *out) {
    if (json_is_string(value)) {
        fputs(json_string_value(value), out);
    } else if (json_is_boolean(value)) {
        fputs(json_is_true(value) ? "yes" : "no", out);
    } else if (!json_is_number(value)) {
        fputs(json_is_object(value) ? "none" : "unknown", out);
    } else if (!strcmp(key, "link_bits_per_s")) {
        fprintf(out, "%.4g G", json_number_value(value) / 1e9);
    } else {
        fprintf(out, "%.15g", json_number_value(value));
    }
}

/* The keys are those of the JSON, so that one page explains both. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the document, which jansson bounds */
static void print_tree(json_t *object, int indent, FILE *out) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        const int width = fprintf(out, "%*s%s", indent, "", key);
        if (!json_object_size(value)) {
            fprintf(out, "%*s", width < VALUE_COLUMN ? VALUE_COLUMN + 1 - width : 1, "");
            print_value(key, value, out);
        }
        fputc('\n', out);
        print_tree(value, indent + 2, out);
    }
}

static void print_place(const json_t *entry, FILE *out) {
    const char *port = get_text(entry, "port");
    fprintf(out, "%s%s%s: ", get_text(entry, "host"), *port ? " " : "", port);
}

void print_doctor(const json_t *document, FILE *out) {
    print_tree(json_object_get(document, "hosts"), 0, out);
    size_t i = 0;
    const json_t *entry = NULL;
    json_array_foreach(json_object_get(document, "unread"), i, entry) {
        if (!i) fputc('\n', out);
        print_place(entry, out);
        fprintf(out, "cannot read %s: %s.\n", get_text(entry, "key"), get_text(entry, "why"));
    }
    json_array_foreach(json_object_get(document, "problems"), i, entry) {
        fputs("\nPROBLEM ", out);
        print_place(entry, out);
        fprintf(out, "%s.\n  %s\n", get_text(entry, "evidence"), get_text(entry, "remedy"));
    }
    if (!i) fputs("\nNo problems found.\n", out);
}
