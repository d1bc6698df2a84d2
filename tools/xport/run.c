#include "tools/xport/campaign.h"
#include "tools/xport/sweep.h"

static const char *usual_sizes(const pattern *traffic) {
    return traffic->usual.sizes ? traffic->usual.sizes : "8,4k,64k,1M";
}

static void list_patterns(FILE *out) {
    fputs("\npatterns:\n", out);
    for (const pattern *const *row = patterns; *row; row++) {
        fprintf(out, "  %-10s %s (sizes %s)\n", (*row)->name, (*row)->help, usual_sizes(*row));
    }
}

static void more_help(void) {
    list_patterns(stdout);
    puts("\nWithout -t the row is $XPORT, or else tcp. 'xport options' lists the keys of a spec.");
}

/* Each combination of swept values makes a row of its own from each spec. */
static int add_cells(campaign *job, sweep *axes, const pattern *traffic) {
    xp_error why;
    if (sweep_parse(axes, &why)) return complain(STATUS_USAGE, "%s", why.text);
    for (size_t row = 0; row < job->specs.count * axes->points && job->cell_count <= CELLS_MAX;
         row++) {
        cell what = {.row = row,
                     .spec = job->specs.items[row / axes->points],
                     .traffic = traffic,
                     .params = job->params};
        if (sweep_apply(axes, row % axes->points, &what, &why))
            return complain(STATUS_USAGE, "%s", why.text);
        for (size_t i = 0; i < job->sizes.count; i++) {
            what.size = job->sizes.items[i];
            campaign_add(job, what);
        }
    }
    return STATUS_FINE;
}

static int run_main(int argc, char **argv) {
    campaign job = {.command_name = run_command.name};
    sweep axes = {0};
    const flag_group groups[] = {{campaign_flags, &job},
                                 {sweep_flags, &axes},
                                 {param_flags, &job.params},
                                 {reach_flags, &job.way},
                                 {0}};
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
    if (!job.sizes.count)
        flag_set(flag_find(campaign_flags, "sizes"), &job, usual_sizes(traffic), NULL);

    int status = add_cells(&job, &axes, traffic);
    status = campaign_finish(&job, status ? status : campaign_run(&job));
    sweep_free(&axes);
    return status;
}

const command run_command = {
    .name = "run",
    .operands = "PATTERN ",
    .operands_max = 1,
    .summary = "Measure one pattern, over sizes and rows.",
    .more_help = more_help,
    .run = run_main,
};
