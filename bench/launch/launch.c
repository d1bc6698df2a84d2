/* The coordinator's half of the conversation in bench/agent/agent.h. */
#include "bench/launch/launch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "bench/agent/driver.h"
#include "bench/base/json.h"
#include "core/error.h"

#define MEASURE_TRIES 5

static const json_t *reply_of(const launch *job, size_t rank) {
    return rank < job->crew.size ? job->crew.members[rank].reply : NULL;
}

static const char *host_of(const launch *job, uint32_t rank) {
    const char *named = job->crew.members[rank].handle.host;
    const json_t *hello = json_array_get(job->hellos, rank);
    if (named) return named;
    return hello ? get_text(hello, "host") : "localhost";
}

static const char *machine_of(const launch *job, uint32_t rank) {
    return get_text(json_array_get(job->hellos, rank), "machine");
}

static bool share_network(const launch *job, uint32_t a, uint32_t b) {
    return !strcmp(machine_of(job, a), machine_of(job, b)) &&
           get_count(json_array_get(job->hellos, a), "network") ==
               get_count(json_array_get(job->hellos, b), "network");
}

/* How often `key` was tallied before. Takes `key`. */
static uint64_t tally(json_t *counts, json_t *key) {
    const uint64_t before = get_count(counts, json_string_value(key));
    json_object_set_new(counts, json_string_value(key), new_count(before + 1));
    json_decref(key);
    return before;
}

/* Takes `order`. */
static int order_all(launch *job, json_t *order) {
    int rc = 0;
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        rc = team_send(&job->crew, rank, json_incref(order));
    }
    if (!rc) rc = team_gather(&job->crew, get_text(order, "type"));
    json_decref(order);
    return rc;
}

static int greet(launch *job) {
    int rc = team_gather(&job->crew, "hello");
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        json_array_append(job->hellos, job->crew.members[rank].reply);
        job->spans_hosts |= !share_network(job, 0, rank);
        const char *version = get_text(reply_of(job, rank), "version");
        if (strcmp(version, CHANNEL_VERSION) == 0) continue;
        job->crew.failure.rank = rank;
        rc = xp_error_set(&job->crew.failure.error, -EPROTO,
                          "the agent is version %s, but this is %s; install the same on every host",
                          version, CHANNEL_VERSION);
    }
    return rc;
}

/* Gives all ranks the order, and wants an answer from one rank of each host not in `skipped`; from
 * none if that is NULL. Takes both. */
static int ask_hosts(launch *job, json_t *order, json_t *skipped) {
    int rc = 0;
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        const char *host = host_of(job, rank);
        json_t *own = json_copy(order);
        json_object_set_new(own, "wanted",
                            json_boolean(skipped && !json_object_get(skipped, host)));
        json_object_set_new(skipped, host, json_true());
        rc = team_send(&job->crew, rank, own);
    }
    if (!rc) rc = team_gather(&job->crew, get_text(order, "type"));
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        json_t *found = json_object_get(reply_of(job, rank), "environment");
        if (!json_is_object(found)) continue;
        json_t *entry = json_pack("{sO}", host_of(job, rank), found);
        json_object_update_recursive(job->hosts, entry);
        json_decref(entry);
    }
    json_decref(skipped);
    json_decref(order);
    return rc;
}

/* What a row adds to the environment is in its own record, and is not the host's. */
static int survey_new_hosts(launch *job, bool load) {
    json_t *known = json_copy(job->hosts);
    bool any = false;
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        any |= !json_object_get(known, host_of(job, rank));
    }
    const int rc =
        any ? ask_hosts(job, json_pack("{ss sb}", "type", "survey", "load", load), json_copy(known))
            : 0;
    const char *name = NULL;
    json_t *host = NULL;
    json_object_foreach(job->hosts, name, host) {
        if (json_object_get(known, name)) continue;
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(job->crew.env, key, value) {
            json_object_del(json_object_get(host, "ucx_settings"), key);
        }
    }
    json_decref(known);
    return rc;
}

static json_t *cell_order(const char *type, const cell *what, const bench_params *params) {
    return json_pack("{ss ss so sO* so}", "type", type, "pattern", what->traffic->name, "size",
                     new_count(what->size), "mix", what->mix, "params",
                     flags_save(param_flags, params));
}

static int open_ranks(launch *job, const cell *first) {
    if (job->spans_hosts && driver_for(first->spec)->wires(first->spec) == 1U << XP_WIRE_SHM) {
        return xp_error_set(&job->crew.failure.error, -ENODEV,
                            "shared memory does not reach across hosts");
    }
    uint64_t nonce = 0;
    if (getrandom(&nonce, sizeof nonce, 0) < 0) {
        return xp_error_errno(&job->crew.failure.error, "cannot draw a random number");
    }
    bench_params params = first->params;
    params.wait = WAIT_SLEEP; /* while connecting */
    json_t *ranks_on = json_object();
    json_t *ranks_of_host = json_object(); /* hosts may share a machine */
    int rc = 0;
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        json_t *order = cell_order("open", first, &params);
        json_object_set_new(order, "host_rank",
                            new_count(tally(ranks_of_host, new_text(host_of(job, rank)))));
        const uint64_t local_rank = tally(ranks_on, json_string(machine_of(job, rank)));
        json_object_update_new(
            order,
            json_pack("{ss ss so so so so so}", "version", CHANNEL_VERSION, "spec", first->spec,
                      "rank", new_count(rank), "local_rank", new_count(local_rank), "nonce",
                      new_count(nonce >> 1), "timeout_ns", new_count(job->crew.timeout_ns),
                      "address", new_text(job->crew.members[rank].handle.address)));
        if (job->spans_hosts) json_object_set_new(order, "login", new_text(host_of(job, rank)));
        rc = team_send(&job->crew, rank, order);
    }
    json_decref(ranks_of_host);
    json_decref(ranks_on);
    return rc ? rc : team_gather(&job->crew, "open");
}

/* Unpinned ranks report the CPU that they would have had, which tells whether there are enough. */
static void note_placement(launch *job, bool pinned) {
    json_t *machines = json_object();
    json_t *ranks_on = json_object();
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        const char *machine = machine_of(job, rank);
        if (!json_object_get(machines, machine)) {
            json_object_set_new(machines, machine, new_count(json_object_size(machines)));
        }
        const size_t cpu = get_count(reply_of(job, rank), "cpu");
        job->shared_cores |= tally(ranks_on, json_sprintf("%s/%zu", machine, cpu)) > 0;
        json_array_append_new(
            job->placement, json_pack("{so sO so}", "host", new_text(host_of(job, rank)), "machine",
                                      json_object_get(machines, machine), "cpu",
                                      pinned ? new_count(cpu) : json_null()));
    }
    json_decref(machines);
    json_decref(ranks_on);
}

/* Each rank gets only the addresses that it dials, so the cost follows the connections. */
static json_t *connect_order(const launch *job, uint32_t rank) {
    const json_t *needs = json_object_get(reply_of(job, rank), "needs");
    json_t *addresses = json_object();
    for (size_t i = 0; i < json_array_size(needs); i++) {
        const size_t peer = (size_t)json_integer_value(json_array_get(needs, i));
        char key[24];
        snprintf(key, sizeof key, "%zu", peer);
        json_object_set_new(addresses, key, json_string(get_text(reply_of(job, peer), "address")));
    }
    return json_pack("{ss so}", "type", "connect", "addresses", addresses);
}

static int start(launch *job, const launcher *reach, const cell *first, uint64_t timeout_ns,
                 json_t *hosts) {
    *job = (launch){
        .phase = "start", .hellos = json_array(), .placement = json_array(), .hosts = hosts};
    job->crew = (team){.reach = reach,
                       .timeout_ns = timeout_ns,
                       .size = (uint32_t)first->params.ranks,
                       .env = first->env,
                       .reversed = first->reversed};
    const int rc = team_start(&job->crew);
    return rc ? rc : greet(job);
}

int launch_survey(launch *job, const launcher *reach, uint64_t timeout_ns, json_t *hosts) {
    const cell each_host = {.params.ranks = MAX(reach->host_count, 1)};
    const int rc = start(job, reach, &each_host, timeout_ns, hosts);
    if (rc) return rc;
    job->phase = "survey";
    return survey_new_hosts(job, true);
}

int launch_open(launch *job, const launcher *reach, const cell *first, uint64_t timeout_ns,
                json_t *hosts) {
    int rc = start(job, reach, first, timeout_ns, hosts);
    if (rc) return rc;

    job->phase = "open";
    rc = survey_new_hosts(job, false);
    if (!rc) rc = open_ranks(job, first);
    if (rc) return rc;
    note_placement(job, first->params.pin == PIN_CORE);

    job->phase = "connect";
    for (uint32_t rank = 0; rank < job->crew.size && !rc; rank++) {
        rc = team_send(&job->crew, rank, connect_order(job, rank));
    }
    return rc ? rc : team_gather(&job->crew, "connect");
}

static bool was_suspended(launch *job) {
    for (uint32_t rank = 0; rank < job->crew.size; rank++) {
        if (!get_flag(reply_of(job, rank), "suspended")) continue;
        job->crew.failure.rank = rank;
        return true;
    }
    return job->crew.suspended;
}

/* The clocks run on while a job is suspended, so what it then measured is void. */
int launch_measure(launch *job, const cell *what) {
    const bench_params params = params_settle(what->params, job->shared_cores);
    job->phase = "measure";
    for (int i = 0; i < MEASURE_TRIES; i++) {
        const int rc = order_all(job, cell_order("measure", what, &params));
        if (rc || !was_suspended(job)) return rc;
    }
    job->crew.failure.own = true;
    return xp_error_set(&job->crew.failure.error, -ECANCELED,
                        "the job was stopped and continued during each of %d tries; let it run "
                        "undisturbed, or use a shorter --time",
                        MEASURE_TRIES);
}

int launch_close(launch *job, bool ask_libraries) {
    job->phase = "close";
    const int rc =
        ask_hosts(job, json_pack("{ss}", "type", "close"), ask_libraries ? json_object() : NULL);
    return rc ? rc : team_dismiss(&job->crew);
}

void launch_free(launch *job) {
    team_free(&job->crew);
    json_decref(job->hellos);
    json_decref(job->placement);
}

json_t *launch_failure(const launch *job) {
    const team_failure *failure = &job->crew.failure;
    return json_pack("{so so ss so si}", "rank", new_count(failure->rank), "host",
                     new_text(host_of(job, failure->rank)), "phase", job->phase, "cause",
                     new_text(failure->error.text), "errno", -failure->error.code);
}
