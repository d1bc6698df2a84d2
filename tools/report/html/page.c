#include "tools/report/html/page.h"

#include "bench/base/json.h"
#include "tools/report/bundle.h"
#include "tools/report/environment.h"
#include "tools/report/formats.h"
#include "tools/report/html/sheet.h"
#include "tools/report/verdict.h"

#define OPEN_ROWS_MAX 60 /* longer tables start folded */

static void put_names(const json_t *files, FILE *out) {
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (i) fputs(", ", out);
        put_text(get_text(json_array_get(files, i), "file"), XML, out);
    }
}

static void put_head(const json_t *files, FILE *out) {
    fputs(
        "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
        "<meta http-equiv=Content-Security-Policy "
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>xport: ",
        out);
    put_names(files, out);
    fprintf(out, "</title>\n<style>\n%s</style></head><body>\n", page_style);
}

static void put_verdict(const json_t *bundle, FILE *out) {
    fputs("<section id=verdict><h1>Verdict</h1>\n<ul>\n", out);
    put_lines(capture(print_verdict, bundle), "<li>", "</li>\n", XML, out);
    fputs("</ul></section>\n<p class=hint>xport report of ", out);
    put_names(json_object_get(bundle, "files"), out);
    fputs(
        ". Emulated figures say nothing of an adapter, and same-host ones nothing of a "
        "network.</p>\n",
        out);
}

static void put_environment(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    size_t hosts = 0;
    for (size_t i = 0; i < json_array_size(files); i++)
        hosts += json_object_size(json_object_get(json_array_get(files, i), "hosts"));
    fprintf(
        out, "<section><h2>Environment</h2>\n<p class=hint>%s</p>\n",
        hosts ? "What differs comes first, and is highlighted." : "No file describes its hosts.");
    print_environment(bundle, false, XML, out);
    fputs("</section>\n", out);
}

static void put_figures(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    const size_t rows = json_array_size(json_object_get(bundle, "results"));
    fputs("<section><h2>All figures</h2>\n", out);
    if (rows) {
        fprintf(out, "<details%s><summary>%zu result%s</summary>\n",
                rows <= OPEN_ROWS_MAX ? " open" : "", rows, rows == 1 ? "" : "s");
        print_pattern_tables(bundle, XML, out);
        fputs("</details>\n", out);
    }
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *document = json_array_get(files, i);
        fputs("<details open><summary>", out);
        put_text(get_text(document, "file"), XML, out);
        if (*get_text(document, "started")) fputs(", measured ", out);
        put_text(get_text(document, "started"), XML, out);
        fputs("</summary><pre tabindex=0>\n", out);
        put_lines(capture(print_details, document), "", "\n", XML, out);
        fputs("</pre></details>\n", out);
    }
    fputs("</section>\n", out);
}

void print_page(const json_t *bundle, FILE *out) {
    sheet page = {.out = out,
                  .files = json_object_get(bundle, "files"),
                  .patterns = bundle_patterns(bundle),
                  .hues = json_object()};
    put_head(page.files, out);
    put_verdict(bundle, out);
    draw_curves(&page);
    draw_splits(&page);
    draw_tails(&page);
    draw_sweeps(&page);
    draw_heat_maps(&page);
    put_environment(bundle, out);
    put_figures(bundle, out);
    fputs("</body></html>\n", out);
    json_decref(page.patterns);
    json_decref(page.hues);
}
