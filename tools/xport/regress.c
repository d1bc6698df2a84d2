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
    if (end != text && end == text + strspn(text, "0123456789.") && percent <= PERCENT_MAX &&
        (!strcmp(end, "%") || (!*end && (percent >= 1 || percent == 0))))
        return STATUS_FINE;
    return complain(STATUS_USAGE, "--%s is a percentage, such as 10%%, not '%s'", name, text);
}

static bool is_for_saved_runs(const flag *row) {
    return flag_find(gate_flags, row->name) || !strcmp(row->name, "json") ||
           !strcmp(row->name, "output");
}

static int check_flags(bool saved) {
    const flag_list *given = command_given();
    for (size_t i = 0; i < given->count; i++) {
        const flag *row = given->rows[i];
        if (saved && !is_for_saved_runs(row))
            return complain(STATUS_USAGE, "--%s is for a live run, not result files", row->name);
        if (!saved && !strcmp(row->name, "drift"))
            return complain(STATUS_USAGE, "--drift is for two result files, not a live run");
    }
    return STATUS_FINE;
}

/* `taken` starts as the inputs. */
static int check_files(const gate_options *options, const char *output, text_list taken) {
    for (size_t i = 0; i <= COUNT_OF(printers); i++) {
        const char *path = i < COUNT_OF(printers) ? options->files[i] : output;
        if (!path) continue;
        xp_error why;
        int rc = outfile_check(path, &why);
        for (size_t j = 0; j < taken.count && !rc; j++)
            rc = outfile_check_apart(path, taken.items[j], &why);
        if (rc) return complain(STATUS_USAGE, "%s", why.text);
        taken.items[taken.count++] = path;
    }
    return STATUS_FINE;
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
    const bool saved = operands.count == SIDES;
    if (!status) status = check_flags(saved);
    if (!status) status = check_files(&options, live.job.output, saved ? operands : (text_list){0});
    if (!status) {
        status = saved ? judge_saved(&live.job, &operands, threshold, drift)
                       : regress_live(&live, operands.count ? operands.items[0] : NULL, threshold);
    }
    for (size_t i = 0; i < COUNT_OF(printers); i++)
        status = campaign_write(&live.job, options.files[i], printers[i], status);
    return campaign_finish(&live.job, status);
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
