#include <inttypes.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/spec.h"
#include "bench/base/wire.h"
#include "tools/analysis/findings_rules.h"

/* Smaller messages are bound by a core, so that more of anything is faster. */
#define BULK_MIN (64 << 10)

static const char *setting(const json_t *record, const char *key) {
    return get_text(json_object_get(record, "settings"), key);
}

static const char *param(const json_t *record, const char *key) {
    return get_text(json_object_get(record, "params"), key);
}

static bool bulk_rdma(const json_t *record) {
    return text_is(record, "wire", wire_name(XP_WIRE_RDMA)) &&
           get_count(record, "size") >= BULK_MIN;
}

static void blank_key(json_t *traits, const char *key) {
    json_object_set_new(traits, "transport", spec_with(get_text(traits, "transport"), key, "*"));
}

/* READ against WRITE. */

typedef struct scheme {
    const char *key;
    const char *read;
    const char *write;
} scheme;

/* A floor has no settings, but only its spec. */
static const char *scheme_value(const json_t *record, const char *key) {
    static const char prefix[] = "floor-verbs:op=";
    const char *spec = get_text(record, "transport");
    if (strcmp(key, "op") != 0) return setting(record, key);
    return strncmp(spec, prefix, strlen(prefix)) ? "" : spec + strlen(prefix);
}

static const scheme *scheme_of(const json_t *record) {
    static const scheme schemes[] = {{"rndv", "read", "write"},
                                     {"rndv_scheme", "get_zcopy", "put_zcopy"},
                                     {"op", "read", "write"}};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (*scheme_value(record, schemes[i].key)) return &schemes[i];
    }
    return NULL;
}

/* A ping-pong by READ is other traffic than one by WRITE, so only streams count. */
static bool admits_scheme(const json_t *record, json_t *traits) {
    const scheme *way = scheme_of(record);
    if (way) blank_key(traits, way->key);
    return way && bulk_rdma(record) && !text_is(record, "pattern", "pingpong");
}

static bool reads_not_writes(const json_t *worse, const json_t *better) {
    const scheme *way = scheme_of(worse);
    return !strcmp(scheme_value(worse, way->key), way->read) &&
           !strcmp(scheme_value(better, way->key), way->write);
}

static json_t *scheme_side(const json_t *record) {
    const scheme *way = scheme_of(record);
    return json_string(strcmp(scheme_value(record, way->key), way->read) ? "by WRITE" : "by READ");
}

static json_t *try_write(const json_t *worse, const json_t *better) {
    return json_sprintf("-t %s; or raise the path MTU, now %" PRIu64, get_text(better, "transport"),
                        get_count(json_object_get(worse, "link"), "mtu"));
}

/* One queue pair against several. */

static bool admits_qps(const json_t *record, json_t *traits) {
    blank_key(traits, "qps");
    return bulk_rdma(record) && *setting(record, "qps");
}

static bool one_qp(const json_t *worse, const json_t *better) {
    return !strcmp(setting(worse, "qps"), "1") && strcmp(setting(better, "qps"), "1") != 0;
}

static json_t *qps_side(const json_t *record) {
    return json_sprintf("with qps=%s", setting(record, "qps"));
}

static json_t *try_better(const json_t *worse, const json_t *better) {
    (void)worse;
    return json_sprintf("-t %s", get_text(better, "transport"));
}

/* One pair against several. A stream is one pair. Within a machine, cores are the wire. */

static uint64_t pairs_in(const json_t *record) {
    return get_count(record, "ranks") / 2;
}

static bool admits_pairs(const json_t *record, json_t *traits) {
    const json_t *ranks = json_object_get(record, "placement");
    const json_t *last = json_array_get(ranks, json_array_size(ranks) - 1);
    json_object_update_new(traits, json_pack("{sn sn sn sn}", "pattern", "ranks", "from", "to"));
    /* More hosts would bring more links. */
    const bool two_machines =
        get_count(last, "machine") + get_count(json_array_get(ranks, 0), "machine") == 1;
    return (text_is(record, "pattern", "pairs") || text_is(record, "pattern", "stream")) &&
           two_machines && text_is(record, "scope", "network") &&
           !text_is(record, "direction", "reverse") && get_count(record, "size") >= BULK_MIN &&
           !get_flag(record, "shared_cores");
}

static bool one_pair(const json_t *worse, const json_t *better) {
    return pairs_in(worse) == 1 && pairs_in(better) > 1;
}

static json_t *pairs_side(const json_t *record) {
    return json_sprintf("with %" PRIu64 " pair%s", pairs_in(record),
                        pairs_in(record) == 1 ? "" : "s");
}

static json_t *try_connections(const json_t *worse, const json_t *better) {
    (void)better;
    return json_sprintf("the link has room: xport run stream --sweep %s=1,2,4",
                        *setting(worse, "qps") ? "qps" : "peers");
}

/* One direction against the other. */

static bool admits_direction(const json_t *record, json_t *traits) {
    json_object_update_new(traits, json_pack("{sn sn}", "from", "to"));
    return text_is(record, "pattern", "stream") && *get_text(record, "from");
}

static bool opposite(const json_t *worse, const json_t *better) {
    return !text_is(worse, "direction", get_text(better, "direction"));
}

static json_t *direction_side(const json_t *record) {
    return json_sprintf("from %s to %s", get_text(record, "from"), get_text(record, "to"));
}

static json_t *try_doctor(const json_t *worse, const json_t *better) {
    (void)better;
    return json_sprintf("xport doctor --hosts %s,%s; look for shaping on the way from %s",
                        get_text(worse, "from"), get_text(worse, "to"), get_text(worse, "from"));
}

/* A receive queue that runs dry against one that does not. */

static bool admits_depth(const json_t *record, json_t *traits) {
    blank_key(traits, "srq");
    blank_key(traits, "srq_max");
    return *setting(record, "srq");
}

static bool only_first_dry(const json_t *worse, const json_t *better) {
    return !text_is(worse, "transport", get_text(better, "transport")) && runs_dry(worse) &&
           !runs_dry(better);
}

static json_t *depth_side(const json_t *record) {
    return json_sprintf("with srq=%s%s", setting(record, "srq"),
                        runs_dry(record) ? ", which ran out" : "");
}

/* Few senders on a host against many. */

static uint64_t senders_in(const json_t *record) {
    const uint64_t given = get_count(json_object_get(record, "params"), "senders");
    return given ? given : UINT64_MAX;
}

static bool admits_senders(const json_t *record, json_t *traits) {
    json_object_del(traits, "senders");
    return text_is(record, "pattern", "random") && !get_flag(record, "shared_cores");
}

static bool more_senders(const json_t *worse, const json_t *better) {
    return senders_in(worse) > senders_in(better);
}

static json_t *senders_side(const json_t *record) {
    if (senders_in(record) == UINT64_MAX) return json_string("with all ranks sending");
    return json_sprintf("with %" PRIu64 " sending on each host", senders_in(record));
}

static json_t *try_other_stack(const json_t *worse, const json_t *better) {
    (void)better;
    return json_sprintf(
        "xport run random --ranks %" PRIu64
        " --sweep senders=1,2,4 with another stack on this wire: if it grows too, it is the port",
        get_count(worse, "ranks"));
}

/* Fresh buffers against a hot one. Every wire pays for new pages; RDMA must also register them. */

static bool admits_buffers(const json_t *record, json_t *traits) {
    json_object_del(traits, "buffers");
    return bulk_rdma(record);
}

static bool fresh_not_hot(const json_t *worse, const json_t *better) {
    return !strcmp(param(worse, "buffers"), "fresh") && !strcmp(param(better, "buffers"), "hot");
}

static json_t *buffers_side(const json_t *record) {
    return json_sprintf("with %s buffers", param(record, "buffers"));
}

static json_t *try_pool(const json_t *worse, const json_t *better) {
    (void)worse, (void)better;
    return json_string("--buffers pool shows what reusing registered buffers would give");
}

const contrast contrasts[] = {
    {"read-slower", METRIC_BYTES, 1.25, admits_scheme, reads_not_writes, scheme_side, try_write},
    {"one-qp-slower", METRIC_BYTES, 1.25, admits_qps, one_qp, qps_side, try_better},
    {"one-pair-slower", METRIC_BYTES, 1.25, admits_pairs, one_pair, pairs_side, try_connections},
    {"one-direction-slower", METRIC_BYTES, 1.25, admits_direction, opposite, direction_side,
     try_doctor},
    {"shallow-srq", METRIC_MAX, 3, admits_depth, only_first_dry, depth_side, try_better},
    {"senders-contend", METRIC_P50, 1.5, admits_senders, more_senders, senders_side,
     try_other_stack},
    {"fresh-buffers", METRIC_BYTES, 2, admits_buffers, fresh_not_hot, buffers_side, try_pool},
    {0},
};
