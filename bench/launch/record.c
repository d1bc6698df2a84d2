#include "bench/launch/record.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/spec.h"
#include "bench/base/wire.h"
#include "bench/launch/record_shift.h"
#include "bench/measure/counters.h"
#include "core/error.h"

static json_t *part_of(const launch *job, uint32_t rank, const char *key) {
    return json_object_get(job->crew.members[rank].reply, key);
}

json_t *record_new(const cell *what) {
    return json_pack("{ss so sn so so so ss* sO* sO* sO* s[]}", "pattern", what->traffic->name,
                     "transport", spec_folded(what->spec), "wire", "size", new_count(what->size),
                     "ranks", new_count(what->params.ranks), "row", new_count(what->row), "label",
                     what->label, "env", what->env, "sweep", what->sweep, "mix", what->mix,
                     "rounds");
}

static int add_latency(json_t *round, const pattern *traffic, launch *job) {
    const double ns_per_us = traffic->latency ? 1000 : 2000; /* half of a round trip */
    histogram *trips = must_calloc(1, sizeof *trips);
    int rc = 0;
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        if (histogram_merge(trips, part_of(job, rank, "round_trips"))) continue;
        job->crew.failure.rank = rank;
        rc = xp_error_set(&job->crew.failure.error, -EPROTO, "the agent's result is malformed");
    }
    json_object_set_new(round, "round_trips", new_count(trips->count));
    json_object_set_new(
        round, "latency_us",
        json_pack("{so so so so so}", "p50", new_real(histogram_quantile(trips, 0.5) / ns_per_us),
                  "p99", new_real(histogram_quantile(trips, 0.99) / ns_per_us), "p999",
                  new_real(histogram_quantile(trips, 0.999) / ns_per_us), "mean",
                  new_real((double)trips->sum / (double)trips->count / ns_per_us), "max",
                  new_real(trips->count ? (double)trips->max / ns_per_us : (double)NAN)));
    free(trips);
    return rc;
}

/* The round lasts as long as the slowest rank that counted messages. */
static void add_rates(json_t *round, const launch *job) {
    json_t *by_rank = json_array();
    uint64_t messages = 0;
    uint64_t bytes = 0;
    uint64_t cpu_ns = 0;
    uint64_t elapsed_ns = 0;
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        json_t *one = part_of(job, rank, "meter");
        json_array_append(by_rank, one);
        messages += get_count(one, "messages");
        bytes += get_count(one, "bytes");
        cpu_ns += get_count(one, "cpu_ns");
        if (get_count(one, "messages")) elapsed_ns = MAX(elapsed_ns, get_count(one, "elapsed_ns"));
    }
    const double seconds = (double)elapsed_ns / (double)XP_SECOND;
    json_object_update_new(
        round, json_pack("{so so so so so so so}", "messages", new_count(messages), "seconds",
                         new_real(seconds), "messages_per_s", new_real((double)messages / seconds),
                         "bytes_per_s", new_real((double)bytes / seconds), "cpu_us_per_message",
                         new_real((double)cpu_ns / 1e3 / (double)messages), "cpu_cores",
                         new_real((double)cpu_ns / (double)elapsed_ns), "by_rank", by_rank));
}

/* Jain's index: 1 if all flows moved as much, and 1/n if one of n moved everything. */
static void add_fairness(json_t *round) {
    const json_t *by_rank = json_object_get(round, "by_rank");
    const double messages = get_real(round, "messages");
    double flows = 0;
    double squares = 0;
    for (size_t rank = 0; rank < json_array_size(by_rank); rank++) {
        const json_t *one = json_array_get(by_rank, rank);
        if (!get_count(one, "flows")) continue;
        flows += get_real(one, "flows");
        squares += get_real(one, "flow_squares");
    }
    json_object_set_new(
        round, "fairness",
        flows > 0 ? new_real(messages * messages / (flows * squares)) : json_null());
}

static void add_counters(json_t *round, json_t *record, const launch *job) {
    json_t *values = json_object();
    json_t *kinds = json_object();
    json_t *ports = json_object();
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        const json_t *link = part_of(job, rank, "link");
        json_t *port =
            json_sprintf("%s/%s/%zu", get_text(json_array_get(job->hellos, rank), "machine"),
                         get_text(link, "device"), (size_t)get_count(link, "port"));
        const bool counted = json_object_get(ports, json_string_value(port));
        json_object_set_new(ports, json_string_value(port), port);
        json_object_update(kinds, part_of(job, rank, "counter_kinds"));
        counters_join(values, part_of(job, rank, "counters"), kinds,
                      counted ? JOIN_RANK_SAME_PORT : JOIN_RANK);
    }
    json_decref(ports);
    json_object_set_new(round, "counters", values);
    json_object_set_new(record, "counter_kinds", kinds);
}

static json_t *farthest_link(const launch *job) {
    json_t *chosen = NULL;
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        json_t *link = part_of(job, rank, "link");
        if (link_outranks(link, chosen)) chosen = link;
    }
    return chosen;
}

static const char *scope_of(const json_t *link, const json_t *placement) {
    if (get_flag(link, "software")) return "software device";
    if (text_is(link, "device", "lo")) return "loopback";
    const char *host = get_text(json_array_get(placement, 0), "host");
    for (size_t rank = 1; rank < json_array_size(placement); rank++) {
        if (strcmp(host, get_text(json_array_get(placement, rank), "host")) != 0) return "network";
    }
    return "one host";
}

/* Where QEMU imitates the processor, as in the lab, every wire is emulated. */
static bool on_emulated_processor(const launch *job) {
    for (size_t rank = 0; rank < json_array_size(job->placement); rank++) {
        const char *host = get_text(json_array_get(job->placement, rank), "host");
        if (strstr(get_text(json_object_get(job->hosts, host), "cpu"), "QEMU TCG")) return true;
    }
    return false;
}

static int describe(json_t *record, const cell *what, launch *job) {
    json_t *link = farthest_link(job);
    const char *earlier = get_text(record, "wire");
    if (*earlier && strcmp(earlier, get_text(link, "wire")) != 0) {
        return xp_error_set(&job->crew.failure.error, -EMEDIUMTYPE,
                            "earlier rounds went over %s, but this one over %s", earlier,
                            get_text(link, "wire"));
    }
    const bench_params params = params_settle(what->params, job->shared_cores);
    json_object_update_new(
        record,
        json_pack("{ss ss sb sO? sO sb so sO?}", "wire", get_text(link, "wire"), "scope",
                  scope_of(link, job->placement), "emulated",
                  get_flag(link, "software") || on_emulated_processor(job), "link", link,
                  "placement", job->placement, "shared_cores", job->shared_cores, "params",
                  flags_save(param_flags, &params), "settings", part_of(job, 0, "settings")));
    if (what->traffic->latency)
        json_object_set_new(record, "latency_is", json_string(what->traffic->latency));
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        json_t *reason = part_of(job, rank, "unregistered");
        if (reason) json_object_set(record, "unregistered", reason);
    }
    return 0;
}

int record_add_round(json_t *record, const cell *what, launch *job, uint64_t round) {
    json_t *figures = json_pack("{so}", "round", new_count(round));
    int rc = add_latency(figures, what->traffic, job);
    if (!rc) rc = describe(record, what, job);
    if (!rc) {
        add_rates(figures, job);
        add_fairness(figures);
        record_reduce_shift(figures, record);
        add_counters(figures, record, job);
        json_array_append(json_object_get(record, "rounds"), figures);
    }
    json_decref(figures);
    return rc;
}
