#include "tools/xport/tune_search.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/spec.h"
#include "bench/launch/interrupt.h"
#include "tools/analysis/tune.h"
#include "tools/analysis/tune_stages.h"

#define DEPTH_MAX 65536

typedef struct search {
    campaign job;             /* first, so that its callbacks find the rest */
    tune_terms terms;         /* of the stage under way */
    const json_t *candidates; /* likewise */
    size_t rows;
    int status; /* of the last stage */
    json_t *stages;
    json_t *spec; /* the best so far */
    /* Borrowed from the document's records, which later stages keep. */
    const json_t *first;
    const json_t *settings; /* in force for `spec` */
    bool over_budget;       /* the starting spec is */
} search;

static const json_t *record_of(const search *self, const json_t *candidate) {
    const json_t *results = json_object_get(self->job.document, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *record = json_array_get(results, i);
        if (get_count(record, "row") == get_count(candidate, "row")) return record;
    }
    return NULL;
}

static cell cell_of(const search *self, const json_t *candidate, size_t size) {
    return (cell){.row = get_count(candidate, "row"),
                  .spec = get_text(candidate, "transport"),
                  .traffic = &incast_pattern,
                  .size = self->job.sizes.items[size],
                  .params = self->job.params};
}

/* Takes `spec`. */
static json_t *add_candidate(search *self, json_t *candidates, const char *value, json_t *spec) {
    json_t *candidate = json_pack("{so so so}", "value", new_text(value), "transport", spec, "row",
                                  new_count(self->rows++));
    json_array_append_new(candidates, candidate);
    return candidate;
}

/* A value that clashes with the user's own keys must not stop its rivals. */
static bool is_valid(const search *self, const json_t *candidate) {
    cell what = cell_of(self, candidate, 0);
    what.params = pattern_settle(what.traffic, what.params, 1);
    xp_error why;
    if (!self->first || !cell_check(&what, &why)) return true;
    complain(STATUS_FINE, "%s: %s", what.spec, why.text);
    return false;
}

static void measure(search *self, const char *title, json_t *candidates) {
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        if (!is_valid(self, candidate)) continue;
        for (size_t size = 0; size < self->job.sizes.count; size++) {
            campaign_add(&self->job, cell_of(self, candidate, size));
        }
    }
    self->job.stage = title;
    self->candidates = candidates;
    self->terms.rounds = self->job.rounds;
    if (self->job.cell_count) self->status = campaign_run(&self->job);
    self->job.enough = NULL;
    tune_weigh(candidates, json_object_get(self->job.document, "results"), self->terms);
    if (interrupt_signal()) tune_interrupt(candidates, self->job.document);
}

static bool after_one_round(campaign *job, const runner *work) {
    ((search *)job)->terms.rounds = work->rounds;
    return true;
}

/* One bad round rules a depth out. */
static bool once_ruled_out(campaign *job, const runner *work) {
    search *self = (search *)job;
    tune_terms terms = self->terms;
    terms.rounds = work->rounds;
    json_t *candidates = json_pack("[{so}]", "row", new_count(work->plan.cells->row));
    tune_weigh(candidates, work->records, terms);
    const bool ruled_out = !tune_outcome_is(json_array_get(candidates, 0), "runs");
    json_decref(candidates);
    if (ruled_out) self->terms = terms;
    return ruled_out;
}

static bool once_futile(campaign *job, const runner *work) {
    search *self = (search *)job;
    tune_terms terms = self->terms;
    terms.rounds = work->rounds;
    const bool futile = tune_futile(self->candidates, work->records, terms, job->rounds);
    if (futile) self->terms = terms;
    return futile;
}

static json_t *add_stage(search *self, const char *title, const char *key) {
    json_t *entry = json_pack("{ss ss? s[]}", "title", title, "key", key, "candidates");
    json_array_append_new(self->stages, entry);
    return entry;
}

static void add_note(json_t *entry, const char *text) {
    json_object_set_new(entry, "note", json_string(text));
}

static json_t *spec_for(const search *self, const tune_stage *stage, const char *value,
                        bool bypassed) {
    const char *const pairs[][2] = {
        {stage->key, value}, {stage->twin, value}, {bypassed ? stage->bypass : NULL, "off"}};
    json_t *spec = json_incref(self->spec);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (!pairs[i][0]) continue;
        json_t *next = spec_with(json_string_value(spec), pairs[i][0], pairs[i][1]);
        json_decref(spec);
        spec = next;
    }
    return spec;
}

static void adopt(search *self, const tune_stage *stage, json_t *candidate) {
    json_t *spec = spec_for(self, stage, get_text(candidate, "value"), false);
    json_decref(self->spec);
    self->spec = spec;
    json_object_set_new(candidate, "chosen", json_true());
}

static const char *why_no_climb(const search *self) {
    if (!text_is(self->first, "wire", "rdma")) return "only RDMA has one";
    if (text_is(self->settings, "srq", "0")) return "each peer has its own queue";
    const double rnr = get_real(json_object_get(self->first, "counters"), "rnr");
    return isnan(rnr) ? "this port does not count RNR, so starving cannot be seen" : NULL;
}

/* Returns the depth that holds, or 0. */
static uint64_t climb(search *self, const tune_stage *stage, uint64_t least) {
    json_t *entry = add_stage(self, stage->title, stage->key);
    if (why_no_climb(self)) {
        add_note(entry, why_no_climb(self));
        return 0;
    }
    json_t *deepest = NULL;
    for (uint64_t depth = least; depth <= DEPTH_MAX && !interrupt_signal(); depth *= 2) {
        char value[24];
        snprintf(value, sizeof value, "%" PRIu64, depth);
        json_t *alone = json_array();
        json_t *candidate = add_candidate(self, alone, value, spec_for(self, stage, value, true));
        self->job.enough = once_ruled_out;
        measure(self, stage->title, alone);
        json_array_extend(json_object_get(entry, "candidates"), alone);
        json_decref(alone);
        if (tune_outcome_is(candidate, "runs")) {
            adopt(self, stage, candidate);
            return depth;
        }
        if (tune_outcome_is(candidate, "over budget")) break;
        if (tune_outcome_is(candidate, "starves")) deepest = candidate;
    }
    if (interrupt_signal()) return 0;
    add_note(entry, "no depth within the limits holds this load without starving");
    if (deepest && self->over_budget) adopt(self, stage, deepest);
    return 0;
}

static uint64_t connections_of(const search *self) {
    return (get_count(self->first, "ranks") - 1) * self->job.params.peers;
}

/* Returns whether the spec changed. */
static bool contest(search *self, const tune_stage *stage) {
    json_t *entry = add_stage(self, stage->title, stage->key);
    json_t *candidates = json_object_get(entry, "candidates");
    const tune_load load = {&self->job.sizes, connections_of(self), self->settings};
    json_t *rivals = tune_rivals(stage, &load);
    if (json_array_size(rivals)) {
        add_candidate(self, candidates, get_text(self->settings, stage->key),
                      json_incref(self->spec));
    }
    for (size_t i = 0; i < json_array_size(rivals); i++) {
        const char *value = json_string_value(json_array_get(rivals, i));
        add_candidate(self, candidates, value, spec_for(self, stage, value, false));
    }
    json_decref(rivals);
    if (!json_array_size(candidates)) {
        add_note(entry, "makes no difference to this load");
        return false;
    }
    if (!stage->in_full) self->job.enough = once_futile;
    measure(self, stage->title, candidates);
    if (interrupt_signal()) return false;
    const size_t best = tune_choose(candidates);
    json_t *winner = json_array_get(candidates, best);
    json_object_set_new(winner, "chosen", json_true());
    if (!best) return false;
    adopt(self, stage, winner);
    self->settings = json_object_get(record_of(self, winner), "settings");
    return true;
}

static void run_stages(search *self, const char *start) {
    const tune_stage *climbed = NULL;
    uint64_t depth = 0;
    bool changed = false;
    for (const tune_stage *stage = tune_stages; stage->backend && !interrupt_signal(); stage++) {
        if (!spec_is(start, stage->backend)) continue;
        if (stage->least) {
            climbed = stage;
            depth = climb(self, stage, stage->least);
        } else {
            changed |= contest(self, stage);
        }
    }
    /* The depth must hold with the settings that it will be used with. */
    if (depth && changed && !interrupt_signal()) climb(self, climbed, depth);
}

/* One round of the starting spec, for its wire and the settings in force. */
static bool survey(search *self) {
    json_t *candidates = json_array();
    const json_t *start = add_candidate(self, candidates, "", json_incref(self->spec));
    self->job.enough = after_one_round;
    measure(self, "survey", candidates);
    self->first = record_of(self, start);
    self->settings = json_object_get(self->first, "settings");
    self->over_budget = tune_outcome_is(start, "over budget");
    json_decref(candidates);
    return self->status == STATUS_FINE;
}

/* Returns the record of the spec to use, or NULL if there is none. */
static const json_t *confirm(search *self, json_t *tune) {
    json_t *start = json_object_get(tune, "start");
    const char *verdict = self->over_budget ? "none" : "unchanged";
    const json_t *record = self->first;
    if (!json_equal(start, self->spec)) {
        json_t *pair = json_object_get(add_stage(self, "confirmation", NULL), "candidates");
        json_t *before = add_candidate(self, pair, "start", json_incref(start));
        json_t *after = add_candidate(self, pair, "tuned", json_incref(self->spec));
        measure(self, "confirmation", pair);
        if (interrupt_signal()) return NULL;
        verdict = tune_verdict(before, after);
        json_t *winner = tune_verdict_adopts(verdict) ? after : before;
        json_object_set_new(winner, "chosen", json_boolean(strcmp(verdict, "none") != 0));
        record = record_of(self, winner);
    }
    json_object_set_new(tune, "verdict", json_string(verdict));
    return strcmp(verdict, "none") != 0 ? record : NULL;
}

static json_t *new_tune(const search *self) {
    json_t *sizes = json_array();
    for (size_t i = 0; i < self->job.sizes.count; i++) {
        json_array_append_new(sizes, new_count(self->job.sizes.items[i]));
    }
    const bench_params params = pattern_settle(&incast_pattern, self->job.params, 1);
    return json_pack(
        "{sO so so so so sb sO sn sn sn}", "start", self->spec, "connections",
        new_count(connections_of(self)), "burst", new_count(params.burst), "sizes", sizes, "memory",
        self->terms.memory ? new_count(self->terms.memory) : json_null(), "emulated",
        get_flag(self->first, "emulated"), "stages", self->stages, "verdict", "tuned", "spec");
}

static int conclude(search *self) {
    json_t *tune = new_tune(self);
    json_object_set_new(self->job.document, "tune", tune);
    run_stages(self, get_text(tune, "start"));
    const json_t *record = interrupt_signal() ? NULL : confirm(self, tune);
    if (interrupt_signal()) return self->status;
    json_object_set(tune, "tuned", self->spec);
    if (!record) return STATUS_FAILED;
    json_object_set(tune, "spec", json_object_get(record, "transport"));
    if (text_is(record, "wire", "rdma")) {
        json_object_set_new(tune, "counterparts",
                            tune_counterparts(json_object_get(record, "settings")));
    }
    return STATUS_FINE;
}

int tune_search(const campaign *job, uint64_t memory) {
    search self = {.job = *job,
                   .terms = {.sizes = job->sizes.count, .memory = memory},
                   .stages = json_array(),
                   .spec = spec_folded(job->specs.items[0])};
    const int status = survey(&self) ? conclude(&self) : self.status;
    json_decref(self.stages);
    json_decref(self.spec);
    return campaign_finish(&self.job, status);
}
