#include "tools/report/terminal.h"
#include "tools/xport/campaign.h"
#include "tools/xport/deep.h"

static const text_list candidates = {5,
                                     {"tcp", "ucx:tls=tcp", "ucx:tls=sm", "verbs", "ucx:tls=rc"}};

typedef struct trial {
    const char *label; /* by which print_comparison() finds its column */
    const pattern *traffic;
    uint64_t size;
    bool batched;
    bool sleeps; /* a spinning rank uses its whole core, whatever it does */
} trial;

static const trial trials[] = {
    {"latency", &pingpong_pattern, .size = 8},   {"batched", &stream_pattern, 8, .batched = true},
    {"rate", &stream_pattern, .size = 8},        {"medium", &stream_pattern, .size = 64 << 10},
    {"large", &stream_pattern, .size = 1 << 20}, {"cpu", &pingpong_pattern, 1024, .sleeps = true},
};

static void add_trial(campaign *job, cell what, trial one) {
    what.label = one.label;
    what.traffic = one.traffic;
    what.size = one.size;
    if (!one.batched) what.params.batch = 1;
    if (!one.traffic->streams) what.params.window = FLAG_AUTO;
    if (one.sleeps) what.params.wait = WAIT_SLEEP;
    campaign_add(job, what);
}

static void add_row(campaign *job, cell base) {
    for (size_t i = 0; i < COUNT_OF(trials) && !job->sizes.count; i++)
        add_trial(job, base, trials[i]);
    for (size_t i = 0; i < job->sizes.count; i++) {
        add_trial(job, base, (trial){.traffic = &pingpong_pattern, .size = job->sizes.items[i]});
        add_trial(job, base, (trial){.traffic = &stream_pattern, .size = job->sizes.items[i]});
    }
}

static int compare_main(int argc, char **argv) {
    campaign job = {.command_name = compare_command.name};
    const flag_group groups[] = {{campaign_flags, &job},
                                 {deep_flags, &job},
                                 {param_flags, &job.params},
                                 {reach_flags, &job.way},
                                 {0}};
    command_parse(&compare_command, groups, argc, argv);
    const bool optional = !job.specs.count;
    if (optional) job.specs = candidates;
    for (size_t row = 0; row < job.specs.count; row++) {
        add_row(&job, (cell){.row = row,
                             .spec = job.specs.items[row],
                             .params = job.params,
                             .optional = optional});
    }
    return campaign_finish(&job, campaign_run(&job),
                           job.sizes.count ? print_results : print_comparison);
}

static void more_help(void) {
    puts(
        "\nWithout -t it tries every stack and wire. --batch sets the batched column alone.\n"
        "With --sizes it runs pingpong and stream at those sizes instead.");
}

const command compare_command = {
    .name = "compare",
    .operands = "",
    .summary = "Measure every stack and wire that works here, side by side.",
    .defaults = (const char *const[]){"time", "70ms", "rounds", "6", "batch", "256", NULL},
    .more_help = more_help,
    .run = compare_main,
};
