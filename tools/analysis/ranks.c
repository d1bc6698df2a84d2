#include "tools/analysis/ranks.h"

#include <math.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/stats.h"

/* A host is named when, in the median round, this share of its steps one way were slow. */
#define SLOW_SHARE (2.0 / 3)

/* A figure of rank or host number `index` in one round. */
typedef double reader(const json_t *round, size_t index, const char *key);

static json_t *item_of(const json_t *round, const char *list, size_t index) {
    return json_array_get(json_object_get(round, list), index);
}

static json_t *detail_of(const json_t *round, size_t rank) {
    return json_object_get(item_of(round, "by_rank", rank), "detail");
}

static double read_detail(const json_t *round, size_t rank, const char *key) {
    return get_real(detail_of(round, rank), key);
}

static double read_host(const json_t *round, size_t host, const char *key) {
    return get_real(item_of(round, "hosts", host), key);
}

static double read_rate(const json_t *round, size_t rank, const char *key) {
    return get_real(item_of(round, "by_rank", rank), key) / get_real(round, "seconds");
}

static double read_share(const json_t *round, size_t rank, const char *key) {
    return get_real(item_of(round, "by_rank", rank), key) / get_real(round, key);
}

static json_t *median(const json_t *rounds, reader *read, size_t index, const char *key) {
    const size_t count = json_array_size(rounds);
    double *values = must_calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = read(json_array_get(rounds, i), index, key);
    const double value = stats_median(values, count, STATS_CONFIDENCE).value;
    free(values);
    return new_real(value);
}

static json_t *pairs_of(const json_t *rounds) {
    json_t *pairs = json_array();
    for (size_t rank = 0;; rank++) {
        json_t *partner = json_object_get(detail_of(json_array_get(rounds, 0), rank), "partner");
        if (!partner) return pairs;
        json_array_append_new(
            pairs, json_pack("{so sO so so so}", "from", new_count(rank), "to", partner, "share",
                             median(rounds, read_share, rank, "messages"), "messages_per_s",
                             median(rounds, read_rate, rank, "messages"), "bytes_per_s",
                             median(rounds, read_rate, rank, "bytes")));
    }
}

/* The step of any round whose time, multiplied by `sign`, is the greatest. */
static json_t *extreme(const json_t *rounds, size_t rank, const char *key, double sign) {
    json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        json_t *step = json_object_get(detail_of(json_array_get(rounds, i), rank), key);
        if (!found || sign * get_real(step, "us") > sign * get_real(found, "us")) found = step;
    }
    return found;
}

static json_t *steps_of(const json_t *rounds) {
    json_t *steps = json_array();
    for (size_t rank = 0; detail_of(json_array_get(rounds, 0), rank); rank++) {
        json_array_append_new(steps, json_pack("{so sO? sO? so}", "rank", new_count(rank), "worst",
                                               extreme(rounds, rank, "worst", 1), "best",
                                               extreme(rounds, rank, "best", -1), "mean_us",
                                               median(rounds, read_detail, rank, "mean_us")));
    }
    return steps;
}

/* Null with fewer than three hosts, where a slow step has no more to do with one end than the
 * other. */
static json_t *slow_hosts_of(const json_t *rounds) {
    const json_t *hosts = json_object_get(json_array_get(rounds, 0), "hosts");
    if (json_array_size(hosts) < 3) return json_null();
    json_t *named = json_array();
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_t *host =
            json_pack("{ss so so so}", "host", get_text(json_array_get(hosts, i), "host"),
                      "others_us", median(rounds, read_host, i, "others_us"), "slow_sending",
                      median(rounds, read_host, i, "slow_sending"), "slow_receiving",
                      median(rounds, read_host, i, "slow_receiving"));
        if (fmax(get_real(host, "slow_sending"), get_real(host, "slow_receiving")) >= SLOW_SHARE) {
            json_array_append(named, host);
        }
        json_decref(host);
    }
    return named;
}

void summarise_ranks(json_t *record) {
    const json_t *rounds = json_object_get(record, "rounds");
    const json_t *first = detail_of(json_array_get(rounds, 0), 0);
    if (json_object_get(first, "partner")) json_object_set_new(record, "pairs", pairs_of(rounds));
    if (json_object_get(first, "worst")) {
        json_object_set_new(record, "steps", steps_of(rounds));
        json_object_set_new(record, "slow_hosts", slow_hosts_of(rounds));
    }
}
