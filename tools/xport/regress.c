#include <string.h>

#include "tools/analysis/document.h"
#include "tools/analysis/saved.h"
#include "tools/report/gate.h"
#include "tools/report/outfile.h"
#include "tools/xport/regress_live.h"

#define PERCENT_MAX 1e6

static printer *const printers[] = {print_gate_junit, print_gate_markdown};

typedef struct gate_options {
    const char *threshold;
    const char *drift;
    const char *files[COUNT_OF(printers)];
} gate_options;

static const flag gate_flags[] = {
    {"threshold", FLAG_TEXT, offsetof(gate_options, threshold), "10%",
     "the least slowdown that counts", .value_name = "N%"},
    {"drift", FLAG_TEXT, offsetof(gate_options, drift), "5%", "allowed between two saved runs",
     .value_name = "N%"},
    {"junit", FLAG_TEXT, offsetof(gate_options, files[0]), NULL, "write JUnit XML",
     .value_name = "FILE"},
    {"markdown", FLAG_TEXT, offsetof(gate_options, files[1]), NULL, "write Markdown",
     .value_name = "FILE"},
    {0},
};

static void more_help(void) {
    puts(
        "\nLive: --base and --new, on PATTERN or else a standard suite. A cell ends once it is\n"
        "decided, so --rounds is the most. Saved: two files written by -o.\n"
        "Exit status: 0 fine, 1 regressed, 2 bad usage, 3 failed or missing, 4 inconclusive.");
}

/* A bare number below 1 could be meant as a fraction, so it needs its sign. */
static int parse_percent(const char *name, const char *text, double *share) {
    char *end = NULL;
    const double percent = strtod(text, &end);
    *share = percent / 100;
    if (end != text && percent >= 0 && percent <= PERCENT_MAX &&
        (!strcmp(end, "%") || (!*end && (percent >= 1 || percent == 0))))
        return STATUS_FINE;
    return complain(STATUS_USAGE, "--%s is a percentage, such as 10%%, not '%s'", name, text);
}

static int check_files(const gate_options *options) {
    xp_error why;
    for (size_t i = 0; i < COUNT_OF(printers); i++) {
        if (options->files[i] && outfile_check(options->files[i], &why))
            return complain(STATUS_USAGE, "%s", why.text);
    }
    return STATUS_FINE;
}

static int write_files(const gate_options *options, const json_t *document, int status) {
    for (size_t i = 0; i < COUNT_OF(printers) && document; i++) {
        xp_error why;
        if (options->files[i] && outfile_write(options->files[i], printers[i], document, &why))
            status = complain(STATUS_FAILED, "%s", why.text);
    }
    return status;
}

static int judge_saved(campaign *job, const text_list *paths, double threshold, double drift) {
    xp_error why;
    json_t *before = document_load(paths->items[BASE], &why);
    json_t *after = before ? document_load(paths->items[NEW], &why) : NULL;
    json_t *regress = after ? saved_judge(before, after, threshold, drift) : NULL;
    json_decref(before);
    json_decref(after);
    if (!regress) return complain(STATUS_USAGE, "%s", why.text);
    job->document = json_pack("{si ss ss so}", "format", DOCUMENT_FORMAT, "version", xp_version(),
                              "command", job->command_name, "regress", regress);
    return gate_conclude(regress);
}

static int judge(live_gate *live, const text_list *operands, double threshold, double drift) {
    if (operands->count < 2)
        return regress_live(live, operands->count ? operands->items[0] : NULL, threshold);
    if (live->specs[BASE] || live->specs[NEW] || live->variables[BASE].count ||
        live->variables[NEW].count) {
        return complain(STATUS_USAGE, "--base and --new take one pattern, and no result files");
    }
    return judge_saved(&live->job, operands, threshold, drift);
}

static int regress_main(int argc, char **argv) {
    live_gate live = {.job = {.command_name = regress_command.name}};
    gate_options options = {0};
    const flag_group groups[] = {{live_gate_flags, &live},     {gate_flags, &options},
                                 {campaign_flags, &live.job},  {param_flags, &live.job.params},
                                 {reach_flags, &live.job.way}, {0}};
    const text_list operands = command_parse(&regress_command, groups, argc, argv);
    double threshold = 0;
    double drift = 0;
    int status = parse_percent("threshold", options.threshold, &threshold);
    if (!status) status = parse_percent("drift", options.drift, &drift);
    if (!status) status = check_files(&options);
    if (!status) status = judge(&live, &operands, threshold, drift);
    return campaign_finish(&live.job, write_files(&options, live.job.document, status));
}

const command regress_command = {
    .name = "regress",
    .operands = "[PATTERN | OLD.json NEW.json] ",
    .operands_max = 2,
    .summary = "Say whether a change made things worse.",
    .defaults = (const char *const[]){"time", "20ms", "rounds", "256", "sizes", "8", NULL},
    .more_help = more_help,
    .run = regress_main,
};
