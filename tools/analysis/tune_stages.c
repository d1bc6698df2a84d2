#include "tools/analysis/tune_stages.h"

#include <string.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"

#define UNKNOWN UINT64_MAX

static uint64_t number_in(const char *text) {
    uint64_t number = UNKNOWN;
    xp_parse_size(text, &number);
    return number;
}

static uint64_t sizes_above(const tune_load *load, uint64_t limit) {
    uint64_t count = 0;
    for (size_t i = 0; i < load->sizes->count; i++) count += load->sizes->items[i] > limit;
    return count;
}

static uint64_t eager_max_of(const tune_load *load) {
    return number_in(get_text(load->settings, "eager_max"));
}

static uint64_t sizes_offered(const tune_load *load, const char *value) {
    return sizes_above(load, number_in(value));
}

/* UCX's threshold rules only above eager_max, and "auto" may lie anywhere. */
static uint64_t sizes_by_rendezvous(const tune_load *load, const char *value) {
    if (!sizes_above(load, eager_max_of(load))) return 0;
    const uint64_t threshold = number_in(value);
    return threshold == UNKNOWN ? UNKNOWN
                                : sizes_above(load, MAX(MAX(threshold, 1) - 1, eager_max_of(load)));
}

static uint64_t writes(const tune_load *load, const char *value) {
    return sizes_above(load, eager_max_of(load)) && !strcmp(value, "write");
}

static uint64_t lanes(const tune_load *load, const char *value) {
    return sizes_above(load, eager_max_of(load)) ? number_in(value) : 0;
}

static uint64_t is_on(const tune_load *load, const char *value) {
    (void)load;
    return !strcmp(value, "on");
}

static uint64_t rings(const tune_load *load, const char *value) {
    if (!is_on(load, get_text(load->settings, "eager_rdma"))) return 0;
    return MIN(number_in(value), load->connections);
}

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const eager_limits[] = {"1k", "4k", "8k", "16k", "32k", "64k", "128k", NULL};

/* The depth comes first, so that no contest is decided by starving. */
const tune_stage tune_stages[] = {
    {"verbs", "srq", "SRQ depth", .least = 4, .twin = "srq_max", .bypass = "eager_rdma"},
    {"verbs", "eager_rdma_peers", "peers with a ring", VALUES("4", "16", "64", "256", "1024"),
     .effect = rings},
    {"verbs", "eager_rdma", "eager-RDMA", VALUES("on", "off"), .effect = is_on, .in_full = true},
    {"verbs", "eager_max", "eager limit", eager_limits, .effect = sizes_offered},
    {"verbs", "rndv", "READ or WRITE", VALUES("read", "write"), .effect = writes},
    {"verbs", "qps", "queue pairs", VALUES("1", "2", "4"), .effect = lanes},
    {"ucx", "rc_rx_queue_len", "receive queue", .least = 64},
    {"ucx", "rndv_thresh", "rendezvous from", VALUES("8k", "32k", "128k", "512k", "2M"),
     .effect = sizes_by_rendezvous},
    {"tcp", "eager_max", "eager limit", eager_limits, .effect = sizes_offered},
    {0},
};

json_t *tune_rivals(const tune_stage *stage, const tune_load *load) {
    json_t *rivals = json_array();
    const uint64_t in_force = stage->effect(load, get_text(load->settings, stage->key));
    for (const char *const *value = stage->values; *value; value++) {
        const uint64_t effect = stage->effect(load, *value);
        const bool repeats = value > stage->values && effect == stage->effect(load, value[-1]);
        if (effect != in_force && !repeats) json_array_append_new(rivals, json_string(*value));
    }
    return rivals;
}

#define OPENIB "OMPI_MCA_btl_openib_"
#define LIBRARIES 3
/* Their limits count a header or exclude the limit itself, where ours is the largest payload. */
#define HEADROOM 128

static const char *const libraries[LIBRARIES] = {"UCX", "MVAPICH2", "Open MPI openib"};

/* As in docs/verbs.md. With `when`, the words are whole; otherwise the number follows them. */
static const struct counterpart {
    const char *key;
    const char *when;
    const char *words[LIBRARIES];
    uint64_t extra;
} counterparts[] = {
    {"srq", NULL, .words = {NULL, "MV2_SRQ_SIZE="}},
    {"srq_max", NULL, .words = {"UCX_RC_RX_QUEUE_LEN=", "MV2_SRQ_MAX_SIZE="}},
    {"rc_rx_queue_len", NULL, .words = {"UCX_RC_RX_QUEUE_LEN=", "MV2_SRQ_SIZE="}},
    {"eager_max", NULL,
     .words = {"UCX_RNDV_THRESH=", "MV2_IBA_EAGER_THRESHOLD=", OPENIB "eager_limit="}, HEADROOM},
    {"rndv_thresh", NULL,
     .words = {"UCX_RNDV_THRESH=", "MV2_IBA_EAGER_THRESHOLD=", OPENIB "eager_limit="}},
    {"eager_rdma", "on", .words = {NULL, "MV2_USE_RDMA_FAST_PATH=1", OPENIB "use_eager_rdma=1"}},
    {"eager_rdma", "off", .words = {NULL, "MV2_USE_RDMA_FAST_PATH=0", OPENIB "use_eager_rdma=0"}},
    {"eager_rdma_peers", NULL, .words = {NULL, "MV2_POLLING_SET_LIMIT=", OPENIB "max_eager_rdma="}},
    {"rndv", "read",
     .words = {"UCX_RNDV_SCHEME=get_zcopy", "MV2_RNDV_PROTOCOL=RGET", OPENIB "flags=send,get"}},
    {"rndv", "write",
     .words = {"UCX_RNDV_SCHEME=put_zcopy", "MV2_RNDV_PROTOCOL=RPUT", OPENIB "flags=send,put"}},
    {"qps", NULL, .words = {"UCX_IB_NUM_PATHS=", "MV2_NUM_QP_PER_PORT=", OPENIB "btls_per_lid="}},
};

static json_t *word_for(const struct counterpart *row, size_t library, const json_t *settings) {
    const char *word = row->words[library];
    const char *value = get_text(settings, row->key);
    if (!word) return NULL;
    /* Under UCX the switch is rndv_thresh; and srq=0 has no depth to carry over. */
    if (!strcmp(row->key, "eager_max") && json_object_get(settings, "ucx_version")) return NULL;
    if (!strncmp(row->key, "srq", strlen("srq")) && !number_in(get_text(settings, "srq"))) {
        return NULL;
    }
    if (row->when) return strcmp(value, row->when) ? NULL : json_string(word);
    const uint64_t number = number_in(value);
    return number == UNKNOWN ? NULL : json_sprintf("%s%ju", word, (uintmax_t)(number + row->extra));
}

json_t *tune_counterparts(const json_t *settings) {
    json_t *all = json_object();
    for (size_t library = 0; library < LIBRARIES; library++) {
        json_t *words = json_array();
        for (size_t i = 0; i < COUNT_OF(counterparts); i++) {
            json_t *word = word_for(&counterparts[i], library, settings);
            if (word) json_array_append_new(words, word);
        }
        json_object_set_new(all, libraries[library], words);
    }
    const uint64_t depth = number_in(get_text(settings, "srq_max"));
    const uint64_t buffer = number_in(get_text(settings, "srq_buffer"));
    if (number_in(get_text(settings, "srq")) && depth != UNKNOWN && buffer != UNKNOWN) {
        /* openib needs a queue for its largest fragment too. */
        json_array_append_new(
            json_object_get(all, libraries[LIBRARIES - 1]),
            json_sprintf(OPENIB "receive_queues=S,%ju,%ju%s", (uintmax_t)(buffer + HEADROOM),
                         (uintmax_t)depth, buffer < 65536 ? ":S,65536,256" : ""));
    }
    return all;
}
