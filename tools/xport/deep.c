#include "tools/xport/deep.h"

#include <sys/param.h>

#include "bench/base/spec.h"
#include "bench/base/wire.h"
#include "tools/analysis/findings.h"

#define BULK (1 << 20)
#define SENDERS 4

const flag deep_flags[] = {
    {"deep", FLAG_SWITCH, offsetof(campaign, deep), "off",
     .help = "also measure what the findings need; about a minute"},
    {0},
};

typedef struct probe {
    const char *label;
    const pattern *traffic;
    uint64_t size;
    const char *backend; /* if set, only for it on RDMA, with this key and value */
    const char *key;
    const char *value;
    uint64_t ranks; /* 0: as suits the pattern */
    uint64_t senders;
    bool fresh;
    bool reversed;
} probe;

/* The first is what the other streams are held against. */
static const probe probes[] = {
    {DEEP_PREFIX "1 MiB stream", &stream_pattern, .size = BULK},
    {DEEP_PREFIX "fresh buffers", &stream_pattern, BULK, .fresh = true},
    {DEEP_PREFIX "reversed", &stream_pattern, BULK, .reversed = true},
    {DEEP_PREFIX "by READ", &stream_pattern, BULK, "verbs", "rndv", .value = "read"},
    {DEEP_PREFIX "by WRITE", &stream_pattern, BULK, "verbs", "rndv", .value = "write"},
    {DEEP_PREFIX "4 QPs", &stream_pattern, BULK, "verbs", "qps", .value = "4"},
    {DEEP_PREFIX "by READ", &stream_pattern, BULK, "ucx", "rndv_scheme", .value = "get_zcopy"},
    {DEEP_PREFIX "by WRITE", &stream_pattern, BULK, "ucx", "rndv_scheme", .value = "put_zcopy"},
    {DEEP_PREFIX "2 pairs", &pairs_pattern, BULK, .ranks = 4},
    {DEEP_PREFIX "4 KiB incast", &incast_pattern, .size = 4096},
    {DEEP_PREFIX "random, 1 sender", &random_pattern, 4000, .senders = 1},
    {DEEP_PREFIX "random, 4 senders", &random_pattern, 4000, .senders = SENDERS},
};

static bool applies(const probe *one, const char *spec, uint32_t hosts) {
    if (one->reversed) return hosts > 1;
    if (!one->backend) return true;
    return spec_is(spec, one->backend) && (wires_asked(spec) & 1U << XP_WIRE_RDMA);
}

static bench_params params_for(const probe *one, bench_params params, uint32_t hosts) {
    params.batch = 1;
    params.buffers = one->fresh ? BUFFERS_FRESH : BUFFERS_HOT;
    params.ranks = one->ranks ? one->ranks : FLAG_AUTO;
    if (!one->traffic->streams) params.window = FLAG_AUTO;
    if (one->senders) {
        params.senders = one->senders;
        params.ranks = MIN((uint64_t)SENDERS * hosts, RANKS_MAX);
    }
    return pattern_settle(one->traffic, params, hosts);
}

/* Each probe is a row, so that one that fails costs no other. */
static void add_stack(campaign *job, const char *spec, uint32_t hosts) {
    for (const probe *one = probes; one < probes + COUNT_OF(probes); one++) {
        if (!applies(one, spec, hosts)) continue;
        json_t *text = one->key ? spec_with(spec, one->key, one->value) : json_string(spec);
        json_array_append_new(job->deep_specs, text);
        campaign_add(job, (cell){.row = job->cells[job->cell_count - 1].row + 1,
                                 .spec = text ? json_string_value(text) : spec,
                                 .traffic = one->traffic,
                                 .size = one->size,
                                 .params = params_for(one, job->params, hosts),
                                 .label = one->label,
                                 .optional = job->cells[0].optional,
                                 .reversed = one->reversed});
    }
}

void deep_add_cells(campaign *job) {
    job->deep_specs = json_array();
    for (size_t i = 0; i < job->specs.count; i++) {
        if (spec_is_floor(job->specs.items[i])) continue;
        add_stack(job, job->specs.items[i], MAX(job->way.chosen->host_count, 1));
    }
}
