#include "tools/report/gate.h"

#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/gate.h"
#include "tools/report/grid.h"

static grid figures_of(const json_t *entry) {
    grid table = grid_new(2);
    grid_titles(&table, (const char *const[]){"figure", "unit", "base", "new", "change", "interval",
                                              "threshold", "verdict", NULL});
    const json_t *figures = json_object_get(entry, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *one = json_array_get(figures, i);
        const estimate ratio = get_estimate(one, "ratio");
        grid_titles(&table,
                    (const char *const[]){get_text(one, "name"), get_text(one, "unit"), NULL});
        grid_figure(&table, (estimate){get_real(one, "base"), NAN, NAN}, 1);
        grid_figure(&table, (estimate){get_real(one, "new"), NAN, NAN}, 1);
        grid_take(&table,
                  isnan(ratio.value)
                      ? json_string("-")
                      : json_sprintf("%+.1f%%", round(1000 * (ratio.value - 1)) / 10 + 0.0));
        grid_take(&table, isnan(ratio.low)
                              ? json_string("-")
                              : json_sprintf("%+.1f%% to %+.1f%%", 100 * (ratio.low - 1),
                                             100 * (ratio.high - 1)));
        grid_take(&table, json_sprintf("%g%%", 100 * get_real(one, "threshold")));
        grid_text(&table, get_text(one, "verdict"));
    }
    return table;
}

static grid differences_of(const json_t *differences) {
    grid table = grid_new(4);
    grid_titles(&table, (const char *const[]){"", "differs", "base", "new", NULL});
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *one = json_array_get(differences, i);
        grid_titles(&table, (const char *const[]){"", get_text(one, "what"), NULL});
        grid_value(&table, json_object_get(one, "old"));
        grid_value(&table, json_object_get(one, "new"));
    }
    return table;
}

static void put_notes(const json_t *owner, dialect kind, FILE *out) {
    const json_t *notes = json_object_get(owner, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        fputs("- ", out);
        put_text(json_string_value(json_array_get(notes, i)), kind, out);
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
    const json_int_t rounds =
        json_integer_value(json_array_get(json_object_get(entry, "rounds"), 1));
    put_new(json_sprintf(": %s, in %" JSON_INTEGER_FORMAT " round%s%s", get_text(entry, "verdict"),
                         rounds, rounds == 1 ? "" : "s",
                         get_flag(entry, "emulated") ? " (emulated)" : ""),
            kind, out);
    fputc('\n', out);
    grid table = figures_of(entry);
    grid_finish_as(&table, kind, out);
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
    put_text(get_text(regress, "verdict"), kind, out);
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
        grid table = differences_of(differences);
        grid_finish_as(&table, kind, out);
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
    put_text(get_text(regress, "method"), kind, out);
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

void print_gate_verdict(const json_t *document, FILE *out) {
    put_verdict(json_object_get(document, "regress"), PLAIN, out);
}

void print_gate(const json_t *document, FILE *out) {
    put_body(json_object_get(document, "regress"), PLAIN, out);
    print_gate_verdict(document, out);
}

void print_gate_markdown(const json_t *document, FILE *out) {
    put_verdict(json_object_get(document, "regress"), MARKDOWN, out);
    fputc('\n', out);
    put_body(json_object_get(document, "regress"), MARKDOWN, out);
}

static void print_cell(const json_t *entry, FILE *out) {
    put_cell(entry, PLAIN, out);
}

static void print_context(const json_t *regress, FILE *out) {
    put_context(regress, PLAIN, out);
}

/* An element that holds what `print` shows on a terminal. */
static void put_element(const char *tag, printer *print, const json_t *what, FILE *out) {
    fprintf(out, "<%s>", tag);
    put_lines(capture(print, what), "", "\n", XML, out);
    fprintf(out, "</%s>\n", tag);
}

static void put_case(const json_t *entry, FILE *out) {
    const char *verdict = get_text(entry, "verdict");
    fputs("<testcase classname=\"xport.regress\" name=\"", out);
    put_name(entry, XML, out);
    fputs("\">\n", out);
    if (!strcmp(verdict, "inconclusive")) fputs("<skipped message=\"inconclusive\"/>\n", out);
    put_element(strcmp(verdict, "regressed") != 0 ? "system-out" : "failure", print_cell, entry,
                out);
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
        put_text(get_text(json_array_get(missing, i), "cell"), XML, out);
        fputs("\"><error message=\"", out);
        put_text(get_text(json_array_get(missing, i), "why"), XML, out);
        fputs("\"/></testcase>\n", out);
    }
    put_element("system-out", print_context, regress, out);
    fputs("</testsuite>\n</testsuites>\n", out);
}
