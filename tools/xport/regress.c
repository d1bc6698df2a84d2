#include <string.h>

#include "tools/report/gate.h"
#include "tools/report/outfile.h"
#include "tools/xport/regress_live.h"

#define THRESHOLD_MAX 1e6

static void (*const printers[])(const json_t *, FILE *) = {print_gate_junit, print_gate_markdown};

typedef struct gate_options {
    const char *threshold;
    const char *files[COUNT_OF(printers)];
} gate_options;

static const flag gate_flags[] = {
    {"threshold", FLAG_TEXT, offsetof(gate_options, threshold), "10%",
     "the least slowdown that counts", .value_name = "N%"},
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
static int parse_threshold(const char *text, double *threshold) {
    char *end = NULL;
    const double percent = strtod(text, &end);
    *threshold = percent / 100;
    if (percent > 0 && percent <= THRESHOLD_MAX && (!strcmp(end, "%") || (!*end && percent >= 1)))
        return STATUS_FINE;
    return complain(STATUS_USAGE, "--threshold is a percentage above 0, such as 10%%, not '%s'",
                    text);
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
        if (!options->files[i]) continue;
        char *text = NULL;
        size_t length = 0;
        FILE *memory = must(open_memstream(&text, &length));
        printers[i](document, memory);
        fclose(memory);
        xp_error why;
        if (outfile_write(options->files[i], text, &why))
            status = complain(STATUS_FAILED, "%s", why.text);
        free(text);
    }
    return status;
}

static int judge(live_gate *live, const text_list *operands, double threshold) {
    if (operands->count < 2)
        return regress_live(live, operands->count ? operands->items[0] : NULL, threshold);
    if (live->specs[BASE] || live->specs[NEW] || live->variables[BASE].count ||
        live->variables[NEW].count) {
        return complain(STATUS_USAGE, "--base and --new take one pattern, and no result files");
    }
    return STATUS_USAGE; /* SAVED */
}

static int regress_main(int argc, char **argv) {
    live_gate live = {.job = {.command_name = regress_command.name, .prints_all = true}};
    gate_options options = {0};
    const flag_group groups[] = {{live_gate_flags, &live},     {gate_flags, &options},
                                 {campaign_flags, &live.job},  {param_flags, &live.job.params},
                                 {reach_flags, &live.job.way}, {0}};
    const text_list operands = command_parse(&regress_command, groups, argc, argv);
    double threshold = 0;
    int status = parse_threshold(options.threshold, &threshold);
    if (!status) status = check_files(&options);
    if (!status) status = judge(&live, &operands, threshold);
    return campaign_finish(&live.job, write_files(&options, live.job.document, status), print_gate);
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
