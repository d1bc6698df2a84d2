#include <errno.h>
#include <string.h>

#include "bench/base/json.h"
#include "core/error.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/summary.h"
#include "tools/xport/campaign.h"

#define GOAL_AUTO (GOAL_CPU + 1)
/* Each look at the data is a further chance of a false difference, so there are few. */
#define ROUNDS_A_LOOK 15

typedef enum exchange { EXCHANGE_REQUEST_REPLY, EXCHANGE_ONE_WAY } exchange;

typedef struct application {
    campaign job; /* first, for is_settled() */
    const char *mix;
    const char *mix_file;
    uint64_t traffic; /* an exchange */
    uint64_t goal;    /* an advice_goal, or GOAL_AUTO */
    uint64_t same_host;
} application;

#define FIELD(name) offsetof(application, name)

static const char *const exchanges[] = {"request-reply", "one-way", NULL};
static const char *const goals[] = {"latency", "tail", "throughput", "cpu", "auto", NULL};

static const flag advise_flags[] = {
    {"mix", FLAG_TEXT, FIELD(mix), NULL, "sizes and weights, as 64:70,4k:25,1M:5; or a file",
     .value_name = "MIX"},
    {"mix-file", FLAG_TEXT, FIELD(mix_file), NULL, "a table of size,count", .value_name = "FILE"},
    {"traffic", FLAG_CHOICE, FIELD(traffic), "request-reply", "whether messages are answered",
     .choices = exchanges},
    {"goal", FLAG_CHOICE, FIELD(goal), "auto", "auto: latency, or throughput if one way",
     .choices = goals},
    {"same-host", FLAG_SWITCH, FIELD(same_host), "off",
     .help = "the traffic stays on one host, so shared memory is eligible"},
    {0},
};

static int settle(application *app, campaign *job, xp_error *why) {
    const bool one_way = app->traffic == EXCHANGE_ONE_WAY;
    if (app->goal == GOAL_AUTO) app->goal = one_way ? GOAL_THROUGHPUT : GOAL_LATENCY;
    if (!app->mix == !app->mix_file || job->sizes.count) {
        return xp_error_set(why, -EINVAL,
                            "give the sizes in one of --mix 64:70,4k:25,1M:5 and --mix-file FILE");
    }
    if (one_way && (app->goal == GOAL_LATENCY || app->goal == GOAL_TAIL)) {
        return xp_error_set(
            why, -EINVAL,
            "one-way traffic has no round trip to time; use --goal throughput or cpu");
    }
    if (job->direction == DIRECTION_BOTH) {
        return xp_error_set(why, -EINVAL, "advise ranks one direction at a time");
    }
    /* A spinning rank uses its whole core, whatever it does. */
    if (app->goal == GOAL_CPU && job->params.wait == WAIT_AUTO) job->params.wait = WAIT_SLEEP;
    if (job->seed == FLAG_AUTO) job->seed = (uint32_t)clock_now();
    return 0;
}

static json_t *plan_mix(const application *app, uint64_t seed, xp_error *why) {
    size_mix mix;
    const int rc = app->mix && strchr(app->mix, ':')
                       ? mix_parse(app->mix, &mix, why)
                       : mix_read(app->mix ? app->mix : app->mix_file, &mix, why);
    const uint64_t trips_min = app->goal == GOAL_TAIL ? histogram_samples_needed(0.99) : 0;
    return rc ? NULL : deck_plan(&mix, seed, trips_min, why);
}

static void add_rows(campaign *job, const application *app, json_t *mix) {
    cell what = {
        .traffic = app->traffic == EXCHANGE_ONE_WAY ? &stream_pattern : &pingpong_pattern,
        .size = get_count(mix, "bytes") / get_count(mix, "messages"),
        .mix = mix,
        .params = job->params,
        .optional = !job->specs.count,
    };
    if (what.optional) job->specs = candidate_specs;
    for (; what.row < job->specs.count; what.row++) {
        what.spec = job->specs.items[what.row];
        campaign_add(job, what);
    }
}

static json_t *advise(const application *app, const json_t *document) {
    const reach *way = &app->job.way;
    const bool stays = app->same_host || (way->hosts && way->chosen->host_count == 1);
    return advice_of(document, (advice_goal)app->goal, !stays);
}

static bool is_settled(campaign *job, const runner *work) {
    if (work->rounds % ROUNDS_A_LOOK) return false;
    json_t *so_far = json_pack("{s[] sO}", "results", "failures", work->failures);
    for (size_t i = 0; i < json_array_size(work->records); i++) {
        json_t *record = json_array_get(work->records, i);
        if (!json_array_size(json_object_get(record, "rounds"))) continue;
        summarise(record);
        json_array_append(json_object_get(so_far, "results"), record);
    }
    json_t *advice = advise((const application *)job, so_far);
    const bool settled = !get_flag(advice, "loose");
    if (settled) job->rounds = work->rounds;
    json_decref(advice);
    json_decref(so_far);
    return settled;
}

static int advise_main(int argc, char **argv) {
    application app = {.job = {.command_name = advise_command.name, .enough = is_settled}};
    campaign *job = &app.job;
    const flag_group groups[] = {{advise_flags, &app},
                                 {campaign_flags, job},
                                 {param_flags, &job->params},
                                 {reach_flags, &job->way},
                                 {0}};
    command_parse(&advise_command, groups, argc, argv);
    xp_error why;
    json_t *mix = settle(&app, job, &why) ? NULL : plan_mix(&app, job->seed, &why);
    if (!mix) return complain(STATUS_USAGE, "%s", why.text);
    add_rows(job, &app, mix);

    int status = campaign_run(job);
    json_t *document = job->document;
    if (document) {
        json_t *advice = advise(&app, document);
        if (!status && !*get_text(advice, "recommended")) status = STATUS_INCONCLUSIVE;
        json_object_set_new(document, "advice", advice);
    }
    status = campaign_finish(job, status);
    json_decref(mix);
    return status;
}

static void more_help(void) {
    puts(
        "\nWithout -t it tries every stack and wire. Unless told otherwise it assumes that the\n"
        "traffic will cross hosts. XPORT_RECORD=FILE makes an application write its own mix.\n"
        "--rounds is a limit: after each 15 it stops, unless a tie is still loose.");
}

const command advise_command = {
    .name = "advise",
    .operands = "",
    .summary = "Run an application's mix of sizes on every backend, and pick one.",
    .defaults = (const char *const[]){"time", "120ms", "rounds", "45", NULL},
    .more_help = more_help,
    .run = advise_main,
};
