#include <string.h>
#include <sys/stat.h>

#include "bench/base/clock.h"
#include "tools/report/bundle.h"
#include "tools/report/formats.h"
#include "tools/report/html/page.h"
#include "tools/report/outfile.h"
#include "tools/xport/command.h"

static const patience page_patience = {.ns = 10 * XP_SECOND};

typedef struct report_settings {
    uint64_t json;
    uint64_t csv;
    uint64_t markdown;
    const char *html;
} report_settings;

#define FIELD(name) offsetof(report_settings, name)

static const flag report_flags[] = {
    {"json", FLAG_SWITCH, FIELD(json), "off", .help = "print one JSON document"},
    {"csv", FLAG_SWITCH, FIELD(csv), "off", .help = "print a line of CSV for each result"},
    {"markdown", FLAG_SWITCH, FIELD(markdown), "off", .help = "print Markdown"},
    {"html", FLAG_TEXT, FIELD(html), NULL, "write a page of charts that needs no network",
     .value_name = "FILE"},
    {0},
};

static void more_help(void) {
    puts(
        "\nA FILE was saved with -o, or is the text output of OSU, perftest or IMB PingPong.\n"
        "'-' is standard input. Several files are laid side by side.");
}

/* `xport report --html a.json b.json` must not cost a result. */
static int check_page(const char *path, const text_list *inputs) {
    struct stat facts;
    xp_error why;
    if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size &&
        !outfile_is_stream(path) && !strcasestr(basename(path), ".htm")) {
        return complain(STATUS_USAGE,
                        "--html would replace %s: name the page, as in --html out.html", path);
    }
    int rc = outfile_check(path, &why);
    for (size_t i = 0; i < inputs->count && !rc; i++) {
        const char *input = inputs->items[i];
        rc = outfile_check_apart(path, strcmp(input, "-") != 0 ? input : "/dev/stdin", &why);
    }
    return rc ? complain(STATUS_USAGE, "%s", why.text) : STATUS_FINE;
}

static printer *printer_for(const report_settings *settings) {
    if (settings->json) return print_bundle_json;
    if (settings->csv) return print_bundle_csv;
    if (settings->markdown) return print_bundle_markdown;
    return settings->html ? NULL : print_bundle;
}

static int render(const json_t *bundle, const report_settings *settings) {
    xp_error why;
    printer *print = printer_for(settings);
    if (settings->html && outfile_write(settings->html, print_page, bundle, page_patience, &why))
        return complain(STATUS_FAILED, "%s", why.text);
    if (print) print(bundle, stdout);
    return STATUS_FINE;
}

static int report_main(int argc, char **argv) {
    report_settings settings = {0};
    const text_list paths = command_parse(
        &report_command, (const flag_group[]){{report_flags, &settings}, {0}}, argc, argv);
    if (settings.json + settings.csv + settings.markdown > 1)
        return complain(STATUS_USAGE, "give one of --json, --csv and --markdown");
    const int status = settings.html ? check_page(settings.html, &paths) : STATUS_FINE;
    if (status) return status;
    if (!paths.count) return complain(STATUS_USAGE, "report needs a file; save one with -o");
    xp_error why;
    static const json_t *volatile bundle; /* kept to the end: freeing it adds a tenth to the time */
    bundle = bundle_load(&paths, settings.json ? DOCUMENT_WHOLE : DOCUMENT_SKIMMED, &why);
    return bundle ? render(bundle, &settings) : complain(STATUS_USAGE, "%s", why.text);
}

const command report_command = {
    .name = "report",
    .operands = "FILE... ",
    .operands_max = FLAG_LIST_MAX,
    .summary = "Show saved results, ours or other tools', as tables, CSV, Markdown or charts.",
    .more_help = more_help,
    .run = report_main,
};
