#include <strings.h>

#include "bench/agent/driver.h"
#include "tools/analysis/attribution.h"
#include "tools/xport/campaign.h"
#include "tools/xport/deep.h"

const text_list candidate_specs = {5, {"tcp", "ucx:tls=tcp", "ucx:tls=sm", "verbs", "ucx:tls=rc"}};

static const char *const floors[] = {"floor-tcp", "floor-shm", "floor-verbs",
                                     "floor-verbs:op=write"};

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

/* A floor is spared the cells that it refuses. */
static bool takes(cell what) {
    what.params = pattern_settle(what.traffic, what.params, 1);
    return driver_for(what.spec) != &floor_driver || !cell_check(&what, NULL);
}

static void add_trial(campaign *job, cell what, trial one) {
    what.label = one.label;
    what.traffic = one.traffic;
    what.size = one.size;
    if (!one.batched) what.params.batch = 1;
    if (!one.traffic->streams) what.params.window = FLAG_AUTO;
    if (one.sleeps) what.params.wait = WAIT_SLEEP;
    if (takes(what)) campaign_add(job, what);
}

static void add_row(campaign *job, cell base) {
    for (size_t i = 0; i < COUNT_OF(trials) && !job->sizes.count; i++)
        add_trial(job, base, trials[i]);
    for (size_t i = 0; i < job->sizes.count; i++) {
        add_trial(job, base, (trial){.traffic = &pingpong_pattern, .size = job->sizes.items[i]});
        add_trial(job, base, (trial){.traffic = &stream_pattern, .size = job->sizes.items[i]});
    }
}

static bool is_given(const text_list *specs, const char *spec) {
    for (size_t i = 0; i < specs->count; i++) {
        if (!strcasecmp(specs->items[i], spec)) return true;
    }
    return false;
}

static wire_set wires_of(const char *spec) {
    return driver_for(spec)->wires(spec);
}

/* A wire's floors go before the first row that names it. */
static void add_rows(campaign *job, bool optional) {
    wire_set floored = 0;
    size_t row = 0;
    for (const char *const *spec = job->specs.items; spec < job->specs.items + job->specs.count;
         spec++) {
        const wire_set fresh = driver_for(*spec) == &floor_driver ? 0 : wires_of(*spec) & ~floored;
        floored |= fresh;
        for (size_t i = 0; i < COUNT_OF(floors); i++) {
            if (!(wires_of(floors[i]) & fresh) || is_given(&job->specs, floors[i])) continue;
            add_row(
                job,
                (cell){.row = row++, .spec = floors[i], .params = job->params, .optional = true});
        }
        cell base = {.row = row++, .spec = *spec, .params = job->params, .optional = optional};
        const size_t before = job->cell_count;
        add_row(job, base);
        /* A floor that was asked for, and can run nothing, is left to say why. */
        base.traffic = &stream_pattern;
        base.params.batch = 1;
        if (job->cell_count == before) campaign_add(job, base);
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
    if (optional) job.specs = candidate_specs;
    add_rows(&job, optional);
    const int status = campaign_run(&job);
    if (job.document) attribute(job.document);
    return campaign_finish(&job, status);
}

static void more_help(void) {
    puts(
        "\nWithout -t it tries every stack and wire. --batch sets the batched column alone.\n"
        "With --sizes it runs pingpong and stream at those sizes instead, and fits their costs.\n"
        "The floors of the wires that the rows name are added.");
}

const command compare_command = {
    .name = "compare",
    .operands = "",
    .summary = "Measure every stack and wire here, and say which is the limit.",
    .defaults = (const char *const[]){"time", "45ms", "rounds", "9", "batch", "256", NULL},
    .more_help = more_help,
    .run = compare_main,
};
