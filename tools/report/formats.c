#include "tools/report/formats.h"

#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "tools/report/bundle.h"
#include "tools/report/environment.h"
#include "tools/report/terminal.h"
#include "tools/report/verdict.h"

static void print_failures(const json_t *document, FILE *out) {
    const json_t *failures = json_object_get(document, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++)
        print_failure(json_array_get(failures, i), out);
}

static void print_whole(const json_t *document, FILE *out) {
    print_failures(document, out);
    print_if_empty(document, out);
    print_document(document, out);
}

void print_details(const json_t *document, FILE *out) {
    if (!is_plain_run(document)) {
        print_whole(document, out);
        return;
    }
    const json_t *records = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(records); i++)
        print_ranks(json_array_get(records, i), out);
    print_failures(document, out);
    print_if_empty(document, out);
    print_remarks(document, out);
}

static void print_side_by_side(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    print_pattern_tables(bundle, PLAIN, out);
    for (size_t i = 0; i < json_array_size(files); i++) {
        fprintf(out, "%s== %s\n", i ? "\n" : "", get_text(json_array_get(files, i), "file"));
        print_details(json_array_get(files, i), out);
    }
    print_environment(bundle, true, PLAIN, out);
    char *leaders = capture(print_leaders, bundle);
    if (*leaders) fputc('\n', out);
    for (char *rest = leaders; rest && *rest;) print_wrapped(strsep(&rest, "\n"), out);
    free(leaders);
}

/* The printers take a file's text as it is, so it is disarmed here. */
void print_bundle(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    put_lines(json_array_size(files) == 1 ? capture(print_whole, json_array_get(files, 0))
                                          : capture(print_side_by_side, bundle),
              "", "\n", PLAIN, out);
}

void print_pattern_tables(const json_t *bundle, dialect kind, FILE *out) {
    json_t *patterns = bundle_patterns(bundle);
    for (void *at = json_object_iter(patterns); at; at = json_object_iter_next(patterns, at)) {
        grid table = pattern_table(json_object_iter_value(at));
        grid_finish_as(&table, kind, out);
        if (kind == PLAIN) fputc('\n', out);
    }
    json_decref(patterns);
}

void print_bundle_markdown(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    fputs("## Verdict\n\n", out);
    put_lines(capture(print_verdict, bundle), "- ", "\n", MARKDOWN, out);
    if (json_array_size(json_object_get(bundle, "results"))) fputs("\n## Results\n", out);
    print_pattern_tables(bundle, MARKDOWN, out);
    print_environment(bundle, true, MARKDOWN, out);
    for (size_t i = 0; i < json_array_size(files); i++) {
        fputs("\n## ", out);
        put_text(get_text(json_array_get(files, i), "file"), MARKDOWN, out);
        fputs("\n\n", out);
        /* Nothing in an indented block is markup, and no text can end one. */
        put_lines(capture(print_details, json_array_get(files, i)), "    ", "\n", PLAIN, out);
    }
}
