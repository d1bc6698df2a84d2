#include "tools/report/gate.h"

#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/gate.h"
#include "tools/report/grid.h"

/* How text is kept from being read as markup. */
typedef enum dialect { PLAIN, MARKDOWN, XML } dialect;

static void put(const char *text, dialect kind, FILE *out) {
    json_t *printable = new_text(text);
    for (const char *at = json_string_value(printable); *at; at++) {
        if (kind == XML && strchr("<>&\"'", *at)) {
            fprintf(out, "&#%d;", *at);
            continue;
        }
        if (kind == MARKDOWN && strchr("\\`*_[]<>|~&#$@:", *at)) fputc('\\', out);
        fputc(*at, out);
    }
    json_decref(printable);
}

/* Takes `text`. */
static void put_new(json_t *text, dialect kind, FILE *out) {
    put(json_string_value(text), kind, out);
    json_decref(text);
}

static void grid_take(grid *table, json_t *text) {
    grid_text(table, json_string_value(text));
    json_decref(text);
}

static void add_titles(grid *table, const char *const *titles) {
    grid_row(table);
    while (*titles) grid_text(table, *titles++);
}

static grid figures_of(const json_t *entry) {
    grid table = grid_new(2);
    add_titles(&table, (const char *const[]){"figure", "unit", "base", "new", "change", "interval",
                                             "threshold", "verdict", NULL});
    const json_t *figures = json_object_get(entry, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *one = json_array_get(figures, i);
        const estimate ratio = get_estimate(one, "ratio");
        add_titles(&table,
                   (const char *const[]){get_text(one, "name"), get_text(one, "unit"), NULL});
        grid_figure(&table, (estimate){get_real(one, "base"), NAN, NAN}, 1);
        grid_figure(&table, (estimate){get_real(one, "new"), NAN, NAN}, 1);
        grid_take(&table, isnan(ratio.value) ? json_string("-")
                                             : json_sprintf("%+.1f%%", 100 * (ratio.value - 1)));
        grid_take(&table, isnan(ratio.low)
                              ? json_string("-")
                              : json_sprintf("%+.1f%% to %+.1f%%", 100 * (ratio.low - 1),
                                             100 * (ratio.high - 1)));
        grid_take(&table, json_sprintf("%g%%", 100 * get_real(one, "threshold")));
        grid_text(&table, get_text(one, "verdict"));
    }
    return table;
}

static void add_value(grid *table, const json_t *value) {
    char *text = value && !json_is_string(value) ? must(json_dumps(value, JSON_ENCODE_ANY)) : NULL;
    grid_text(table, !value || json_is_null(value) ? "-" : text ? text : json_string_value(value));
    free(text);
}

static grid differences_of(const json_t *differences) {
    grid table = grid_new(4);
    add_titles(&table, (const char *const[]){"", "differs", "base", "new", NULL});
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *one = json_array_get(differences, i);
        add_titles(&table, (const char *const[]){"", get_text(one, "what"), NULL});
        add_value(&table, json_object_get(one, "old"));
        add_value(&table, json_object_get(one, "new"));
    }
    return table;
}

static void put_markdown_row(const json_t *row, size_t first, bool rule, FILE *out) {
    for (size_t i = first; i < json_array_size(row); i++) {
        fputs("| ", out);
        put(rule ? "---" : json_string_value(json_array_get(row, i)), MARKDOWN, out);
        fputc(' ', out);
    }
    fputs("|\n", out);
}

/* Frees it. A first column without a title only indents. */
static void put_table(grid table, dialect kind, FILE *out) {
    if (kind == PLAIN) {
        grid_finish(&table, out);
        return;
    }
    const size_t first = !json_string_length(json_array_get(json_array_get(table.rows, 0), 0));
    fputc('\n', out);
    for (size_t i = 0; i < json_array_size(table.rows); i++) {
        put_markdown_row(json_array_get(table.rows, i), first, false, out);
        if (!i) put_markdown_row(json_array_get(table.rows, i), first, true, out);
    }
    fputc('\n', out);
    json_decref(table.rows);
}

static void put_notes(const json_t *owner, dialect kind, FILE *out) {
    const json_t *notes = json_object_get(owner, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        fputs("- ", out);
        put(json_string_value(json_array_get(notes, i)), kind, out);
        fputc('\n', out);
    }
}

static void put_name(const json_t *entry, dialect kind, FILE *out) {
    put_new(gate_cell_name(entry), kind, out);
    put_new(json_sprintf(" (%s to %s)", get_text(entry, "base"), get_text(entry, "new")), kind,
            out);
}

static void put_cell(const json_t *entry, dialect kind, FILE *out) {
    if (kind == MARKDOWN) fputs("### ", out);
    put_name(entry, kind, out);
    put_new(json_sprintf(": %s, in %" JSON_INTEGER_FORMAT " rounds%s", get_text(entry, "verdict"),
                         json_integer_value(json_array_get(json_object_get(entry, "rounds"), 1)),
                         get_flag(entry, "emulated") ? " (emulated)" : ""),
            kind, out);
    fputc('\n', out);
    put_table(figures_of(entry), kind, out);
    put_notes(entry, kind, out);
}

static size_t count_of(const json_t *regress, const char *verdict) {
    const json_t *cells = json_object_get(regress, "cells");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        if (!strcmp(get_text(json_array_get(cells, i), "verdict"), verdict)) count++;
    }
    return count;
}

static void put_verdict(const json_t *regress, dialect kind, FILE *out) {
    static const char *const verdicts[] = {"regressed", "inconclusive", "improved", "equivalent"};
    fputs(kind == MARKDOWN ? "## Verdict: " : "Verdict: ", out);
    put(get_text(regress, "verdict"), kind, out);
    const char *joint = " (";
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (!count_of(regress, verdicts[i])) continue;
        fprintf(out, "%s%zu %s", joint, count_of(regress, verdicts[i]), verdicts[i]);
        joint = ", ";
    }
    const size_t missing = json_array_size(json_object_get(regress, "missing"));
    if (missing) fprintf(out, "%s%zu missing", joint, missing);
    fputs(missing || *joint == ',' ? ")\n" : "\n", out);
}

static void put_context(const json_t *regress, dialect kind, FILE *out) {
    const json_t *differences = json_object_get(regress, "differences");
    if (json_array_size(differences)) {
        put_table(differences_of(differences), kind, out);
        fputc('\n', out);
    }
    const json_t *missing = json_object_get(regress, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        const json_t *one = json_array_get(missing, i);
        put_new(json_sprintf("- missing: %s: %s", get_text(one, "cell"), get_text(one, "why")),
                kind, out);
        fputc('\n', out);
    }
    put_notes(regress, kind, out);
    if (kind == MARKDOWN) fputc('\n', out);
    put(get_text(regress, "method"), kind, out);
    fputc('\n', out);
}

static void put_body(const json_t *regress, dialect kind, FILE *out) {
    const json_t *cells = json_object_get(regress, "cells");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        put_cell(json_array_get(cells, i), kind, out);
        fputc('\n', out);
    }
    put_context(regress, kind, out);
}

void print_gate(const json_t *document, FILE *out) {
    put_body(json_object_get(document, "regress"), PLAIN, out);
    put_verdict(json_object_get(document, "regress"), PLAIN, out);
}

void print_gate_markdown(const json_t *document, FILE *out) {
    put_verdict(json_object_get(document, "regress"), MARKDOWN, out);
    fputc('\n', out);
    put_body(json_object_get(document, "regress"), MARKDOWN, out);
}

/* An element that holds what `print` shows on a terminal. */
static void put_element(const char *tag, void (*print)(const json_t *, dialect, FILE *),
                        const json_t *what, FILE *out) {
    char *text = NULL;
    size_t length = 0;
    FILE *memory = must(open_memstream(&text, &length));
    print(what, PLAIN, memory);
    fclose(memory);
    fprintf(out, "<%s>", tag);
    for (char *rest = text; rest && *rest;) {
        put(strsep(&rest, "\n"), XML, out);
        fputc('\n', out);
    }
    fprintf(out, "</%s>\n", tag);
    free(text);
}

static void put_case(const json_t *entry, FILE *out) {
    const char *verdict = get_text(entry, "verdict");
    fputs("<testcase classname=\"xport.regress\" name=\"", out);
    put_name(entry, XML, out);
    fputs("\">\n", out);
    if (!strcmp(verdict, "inconclusive")) fputs("<skipped message=\"inconclusive\"/>\n", out);
    put_element(strcmp(verdict, "regressed") != 0 ? "system-out" : "failure", put_cell, entry, out);
    fputs("</testcase>\n", out);
}

void print_gate_junit(const json_t *document, FILE *out) {
    const json_t *regress = json_object_get(document, "regress");
    const json_t *cells = json_object_get(regress, "cells");
    const json_t *missing = json_object_get(regress, "missing");
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"xport "
            "regress\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            json_array_size(cells) + json_array_size(missing), count_of(regress, "regressed"),
            json_array_size(missing), count_of(regress, "inconclusive"));
    for (size_t i = 0; i < json_array_size(cells); i++) put_case(json_array_get(cells, i), out);
    for (size_t i = 0; i < json_array_size(missing); i++) {
        fputs("<testcase classname=\"xport.regress\" name=\"", out);
        put(get_text(json_array_get(missing, i), "cell"), XML, out);
        fputs("\"><error message=\"", out);
        put(get_text(json_array_get(missing, i), "why"), XML, out);
        fputs("\"/></testcase>\n", out);
    }
    put_element("system-out", put_context, regress, out);
    fputs("</testsuite>\n</testsuites>\n", out);
}
