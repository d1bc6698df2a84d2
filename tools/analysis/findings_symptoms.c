#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/wire.h"
#include "core/units.h"
#include "tools/analysis/findings.h"
#include "tools/analysis/findings_rules.h"

#define QUEUED_SHARE_MIN 0.2
#define TAIL_RATIO_MIN 10

static bool spans_host_names(const json_t *record) {
    const json_t *ranks = json_object_get(record, "placement");
    const char *first = get_text(json_array_get(ranks, 0), "host");
    for (size_t i = 1; i < json_array_size(ranks); i++) {
        if (strcmp(first, get_text(json_array_get(ranks, i), "host")) != 0) return true;
    }
    return false;
}

/* Of the rank that waited most. */
static double queued_share(const json_t *round) {
    const json_t *ranks = json_object_get(round, "by_rank");
    double most = NAN;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        most = fmax(most, get_real(json_array_get(ranks, i), "run_queue_share"));
    }
    return most;
}

/* A sleeping rank also queues each time that it wakes, and a software device's own threads take
 * cores. The wait is measured, not inferred, so it needs no interval. */
bool loses_cores(const json_t *record) {
    return !get_flag(record, "shared_cores") && !get_flag(record, "emulated") &&
           text_is(json_object_get(record, "params"), "wait", "spin") &&
           over_rounds_of(record, queued_share).value >= QUEUED_SHARE_MIN;
}

static json_t *cores_taken(const json_t *record, double *strength) {
    if (!loses_cores(record)) return NULL;
    *strength = over_rounds_of(record, queued_share).value;
    json_t *traffic = traffic_of(record);
    json_t *text = json_sprintf(
        "%s: a rank waited for its core %.0f%% of the time, so the figures are not the transport's",
        json_string_value(traffic), 100 * *strength);
    json_decref(traffic);
    return text;
}

/* --deep chooses its own rank counts, and its table marks those that share. */
static json_t *cores_shared(const json_t *record, double *strength) {
    if (!get_flag(record, "shared_cores") || record_is_deep(record)) return NULL;
    *strength = (double)get_count(record, "ranks");
    return json_sprintf(
        "some of %.0f ranks take turns on a core, so the figures include scheduling", *strength);
}

static json_t *stayed_home(const json_t *record, double *strength) {
    const bool shared_memory = text_is(record, "wire", wire_name(XP_WIRE_SHM));
    const bool loopback = text_is(json_object_get(record, "link"), "device", "lo");
    *strength = shared_memory;
    if (spans_host_names(record) && (shared_memory || loopback)) {
        return json_sprintf("several hosts were named, but all traffic crossed %s",
                            shared_memory ? "shared memory" : "loopback");
    }
    const wire_set network = wires_asked(get_text(record, "transport")) & ~(1U << XP_WIRE_SHM);
    if (!shared_memory || !network) return NULL;
    return json_string("the spec names a network wire, but all traffic crossed shared memory");
}

static double round_ran_dry(const json_t *round) {
    const json_t *counters = json_object_get(round, "counters");
    return get_count(counters, "rnr") ||
           (get_count(counters, "srq_depth") && get_real(counters, "srq_low_water") == 0);
}

bool runs_dry(const json_t *record) {
    return over_rounds_of(record, round_ran_dry).value > 0.5;
}

static double tail_ratio(const json_t *round) {
    return metric_value(round, METRIC_MAX) / metric_value(round, METRIC_P50);
}

static double worst_us(const json_t *round) {
    return metric_value(round, METRIC_MAX);
}

/* A tail shorter than the RNR timer, which a halved round trip halves, has another cause. */
static json_t *dry_tail(const json_t *record, double *strength) {
    if (get_flag(record, "shared_cores") || !runs_dry(record) || loses_cores(record)) return NULL;
    uint64_t timer_ns = 0;
    xp_parse_time(get_text(json_object_get(record, "settings"), "rnr_timer"), &timer_ns);
    const estimate tail = over_rounds_of(record, tail_ratio);
    const double worst = over_rounds_of(record, worst_us).value;
    if (!(tail.low >= TAIL_RATIO_MIN && worst >= (double)timer_ns / 2e3)) return NULL;
    *strength = tail.value;
    json_t *traffic = traffic_of(record);
    const double median = metric_value(record, METRIC_P50);
    json_t *text = json_sprintf(
        "%s: a round's worst is %.*g us against a median of %.*g, and receive buffers ran out",
        json_string_value(traffic), stats_digits(worst), worst, stats_digits(median), median);
    json_decref(traffic);
    return text;
}

const symptom symptoms[] = {
    {"cores-taken", cores_taken, "stop the other processes, or choose idle cores with taskset"},
    {"cores-shared", cores_shared, "fewer --ranks, more --hosts, or more cores for taskset"},
    {"never-left-host", stayed_home,
     "--hosts A=ADDRESS,B=ADDRESS with two machines, and a spec with one wire"},
    {"receive-buffers", dry_tail,
     "verbs: --sweep srq=256,1024,4096; UCX: --sweep rc_rx_queue_len=4095,16383"},
    {0},
};
