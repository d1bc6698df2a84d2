#include "tools/report/terminal.h"
#include "tools/xport/campaign.h"

static void list_patterns(FILE *out) {
    fputs("\npatterns:\n", out);
    for (const pattern *const *row = patterns; *row; row++) {
        fprintf(out, "  %-10s %s\n", (*row)->name, (*row)->help);
    }
}

static void more_help(void) {
    list_patterns(stdout);
    puts("\nWithout -t the row is $XPORT, or else tcp. 'xport options' lists the keys of a spec.");
}

static int run_main(int argc, char **argv) {
    campaign job = {.command_name = run_command.name};
    const flag_group groups[] = {
        {campaign_flags, &job}, {param_flags, &job.params}, {reach_flags, &job.way}, {0}};
    const text_list operands = command_parse(&run_command, groups, argc, argv);
    const pattern *traffic = operands.count ? pattern_find(operands.items[0]) : NULL;
    if (!traffic) {
        complain(STATUS_USAGE, "run needs one of these patterns, not '%s'",
                 operands.count ? operands.items[0] : "");
        list_patterns(stderr);
        return STATUS_USAGE;
    }
    const char *inherited = getenv("XPORT");
    if (!job.specs.count) job.specs = (text_list){1, {inherited && *inherited ? inherited : "tcp"}};

    for (size_t row = 0; row < job.specs.count; row++) {
        for (size_t i = 0; i < job.sizes.count; i++) {
            campaign_add(&job, (cell){.row = row,
                                      .spec = job.specs.items[row],
                                      .traffic = traffic,
                                      .size = job.sizes.items[i],
                                      .params = job.params});
        }
    }
    return campaign_finish(&job, campaign_run(&job), print_results);
}

const command run_command = {
    .name = "run",
    .operands = "PATTERN ",
    .operands_max = 1,
    .summary = "Measure one pattern, over sizes and rows.",
    .defaults = (const char *const[]){"sizes", "8,4k,64k,1M", NULL},
    .more_help = more_help,
    .run = run_main,
};
