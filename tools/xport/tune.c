#include "bench/base/spec.h"
#include "tools/xport/tune_search.h"

#define INTERVAL_ROUNDS 6

static const flag memory_flags[] = {
    {"memory", FLAG_SIZE, 0, NULL, "the most that all ranks together may pin; verbs only", .min = 1,
     .max = 1ULL << 50},
    {0},
};

static const char *const defaults[] = {"sizes", "64,4k,32k", "rounds", "6", "time", "100ms", NULL};

static void more_help(void) {
    puts(
        "\nThe load is that of 'xport run incast': every rank but the first opens --peers\n"
        "connections to it, and sends --burst messages at a time on each.\n"
        "-t is the spec to start from; without it, verbs.");
}

static int tune_main(int argc, char **argv) {
    campaign job = {.command_name = tune_command.name};
    uint64_t memory = 0;
    const flag_group groups[] = {{campaign_flags, &job},
                                 {memory_flags, &memory},
                                 {param_flags, &job.params},
                                 {reach_flags, &job.way},
                                 {0}};
    command_parse(&tune_command, groups, argc, argv);
    if (!job.specs.count) job.specs = (text_list){1, {"verbs"}};
    const char *start = job.specs.items[0];
    if (job.specs.count > 1) return complain(STATUS_USAGE, "tune starts from one -t");
    if (job.rounds < INTERVAL_ROUNDS) {
        return complain(STATUS_USAGE, "tune needs at least %d rounds to show a gain",
                        INTERVAL_ROUNDS);
    }
    if (memory && !spec_is(start, "verbs")) {
        return complain(STATUS_USAGE, "--memory is for verbs: no other backend says what it pins");
    }
    return tune_search(&job, memory);
}

const command tune_command = {
    .name = "tune",
    .operands = "",
    .summary = "Find a backend's settings for a stated load.",
    .defaults = defaults,
    .more_help = more_help,
    .run = tune_main,
};
