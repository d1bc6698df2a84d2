#include "tools/xport/regress_live.h"

#include <string.h>

#include "bench/base/json.h"
#include "bench/launch/interrupt.h"
#include "tools/analysis/differences.h"
#include "tools/analysis/gate_looks.h"

#define FIELD(name) offsetof(live_gate, name)
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

const flag live_gate_flags[] = {
    {"base", FLAG_TEXT, FIELD(specs[BASE]), NULL, "before the change", .value_name = "SPEC"},
    {"new", FLAG_TEXT, FIELD(specs[NEW]), NULL, "after it", .value_name = "SPEC"},
    {"base-env", FLAG_TEXTS, FIELD(variables[BASE]), NULL, "for the base's ranks; repeats",
     .value_name = "NAME=VALUE"},
    {"new-env", FLAG_TEXTS, FIELD(variables[NEW]), NULL, "for the new side's ranks; repeats",
     .value_name = "NAME=VALUE"},
    {"budget", FLAG_TIME, FIELD(budget), "14s", "give up on a cell that is undecided by then",
     .max = XP_SECOND * 24 * 3600},
    {0},
};

typedef struct load {
    const pattern *traffic; /* NULL ends a list */
    uint64_t peers;
} load;

/* Each with fewer connections into a rank than get a ring by default (16), and with twice that. */
static const load suite[] = {
    {&pingpong_pattern, 1},
    {&pingpong_pattern, 32},
    {&stream_pattern, 1},
    {&stream_pattern, 32},
    {&incast_pattern, 1},
    {&incast_pattern, 8},
    {0},
};

/* Leaves *env NULL if there are no variables. */
static int parse_env(const text_list *variables, json_t **env) {
    for (size_t i = 0; i < variables->count; i++) {
        const char *text = variables->items[i];
        const size_t length = strspn(text, NAME_LETTERS);
        json_t *value = length && text[length] == '=' ? json_string(text + length + 1) : NULL;
        if (!value) return complain(STATUS_USAGE, "'%s' is not NAME=VALUE, in UTF-8", text);
        if (json_object_getn(*env, text, length)) {
            json_decref(value);
            return complain(STATUS_USAGE, "%.*s is given twice for one side", (int)length, text);
        }
        if (!*env) *env = json_object();
        json_object_setn_new(*env, text, length, value);
    }
    return STATUS_FINE;
}

/* The budget never ends a cell before its first look, as that could only say "inconclusive". */
static bool enough(campaign *job, const runner *work) {
    live_gate *live = (live_gate *)job;
    if (json_array_size(work->failures)) return true;
    const uint64_t now = clock_now();
    const uint64_t next_ends = now + (now - live->round_ns);
    live->round_ns = now;
    if (work->rounds >= GATE_FIRST_LOOK && next_ends > live->deadline_ns) return true;
    if (!gate_looks_at(work->rounds)) return false;
    json_t *entry = gate_judge(json_array_get(work->records, BASE),
                               json_array_get(work->records, NEW), &live->rules);
    const bool settled = gate_settled(entry);
    json_decref(entry);
    return settled;
}

/* So that a side which did not get the library or the setting that was meant shows it. */
static void list_differences(json_t *regress, const json_t *base, const json_t *changed) {
    json_t *found = json_object();
    differences_add(found, "", json_object_get(base, "settings"),
                    json_object_get(changed, "settings"));
    json_object_set_new(regress, "differences", new_values(found));
}

static void add_missing(json_t *regress, const cell *what, const char *why) {
    json_t *named = json_pack("{ss so so}", "pattern", what->traffic->name, "size",
                              new_count(what->size), "peers", new_count(what->params.peers));
    json_array_append_new(json_object_get(regress, "missing"),
                          json_pack("{so ss}", "cell", gate_cell_name(named), "why", why));
    json_decref(named);
}

static const json_t *from_end(const campaign *job, const char *key, size_t back) {
    const json_t *items = json_object_get(job->document, key);
    return json_array_get(items, json_array_size(items) - back);
}

/* A cell is a stage of its own, so that nothing runs between the two rounds of a pair. */
static int judge_cell(live_gate *live, cell what, json_t *const env[SIDES], json_t *regress) {
    campaign *job = &live->job;
    for (size_t side = BASE; side < SIDES; side++, what.row++) {
        what.spec = live->specs[side];
        what.env = env[side];
        campaign_add(job, what);
    }
    live->round_ns = clock_now();
    live->deadline_ns = live->round_ns + live->budget;
    const int status = campaign_run(job);
    if (status) {
        const char *cause = get_text(from_end(job, "failures", 1), "cause");
        add_missing(regress, &what, interrupt_signal() || !*cause ? "not measured" : cause);
        return status;
    }
    const json_t *base = from_end(job, "results", 2);
    const json_t *changed = from_end(job, "results", 1);
    json_t *cells = json_object_get(regress, "cells");
    if (!json_array_size(cells)) list_differences(regress, base, changed);
    json_array_append_new(cells, gate_judge(base, changed, &live->rules));
    return STATUS_FINE;
}

static int judge_cells(live_gate *live, const load *loads, json_t *const env[SIDES]) {
    campaign *job = &live->job;
    size_t count = 0;
    while (loads[count / job->sizes.count].traffic) count++;
    live->rules.tests = count * gate_look_count(job->rounds);
    json_t *regress = gate_new("live", live->rules.threshold,
                               "A change is the median over pairs of rounds. The intervals hold "
                               "together at 95%. The tail is p99.");
    int status = STATUS_FINE;
    for (size_t i = 0; i < count; i++) {
        const load *next = &loads[i / job->sizes.count];
        cell what = {.row = SIDES * i,
                     .traffic = next->traffic,
                     .size = job->sizes.items[i % job->sizes.count],
                     .params = job->params};
        what.params.peers = next->peers;
        if (status && (status != STATUS_FAILED || !job->document)) {
            add_missing(regress, &what, "not measured");
        } else {
            const int outcome = judge_cell(live, what, env, regress);
            if (outcome) status = outcome;
        }
    }
    const int verdict = gate_conclude(regress);
    json_object_set_new(job->document, "regress", regress);
    return status && status != STATUS_FAILED ? status : verdict;
}

static int check_usage(const live_gate *live, const char *pattern_name) {
    if (!live->specs[BASE] || !live->specs[NEW] || live->job.specs.count) {
        return complain(STATUS_USAGE,
                        "regress needs --base SPEC and --new SPEC (not -t), or two result files");
    }
    if (pattern_name && !pattern_find(pattern_name)) {
        return complain(STATUS_USAGE, "there is no pattern '%s'; 'xport run --help' lists them",
                        pattern_name);
    }
    if (!pattern_name && live->job.params.peers != 1) {
        return complain(STATUS_USAGE, "the standard suite chooses --peers; name a pattern");
    }
    if (live->job.direction == DIRECTION_BOTH) {
        return complain(STATUS_USAGE, "regress takes one --direction at a time");
    }
    return STATUS_FINE;
}

int regress_live(live_gate *live, const char *pattern_name, double threshold) {
    json_t *env[SIDES] = {NULL};
    int status = check_usage(live, pattern_name);
    for (size_t side = BASE; side < SIDES && !status; side++) {
        status = parse_env(&live->variables[side], &env[side]);
    }
    if (!status) {
        const load named[] = {
            {pattern_name ? pattern_find(pattern_name) : NULL, live->job.params.peers}, {0}};
        live->job.enough = enough;
        live->rules = (gate_rules){.threshold = threshold, .log_ratio = gate_paired};
        status = judge_cells(live, pattern_name ? named : suite, env);
    }
    json_decref(env[BASE]);
    json_decref(env[NEW]);
    return status;
}
