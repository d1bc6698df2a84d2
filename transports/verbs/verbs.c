/* The verbs backend's vtable: its context, its progress, and what it reports. */
#include "transports/verbs/verbs.h"

#include <stdio.h>

#include "transports/verbs/timers.h"

static int find_devices(xp_ctx *base) {
    int count = 0;
    struct ibv_device **const devices = ibv_get_device_list(&count);
    if (devices) ibv_free_device_list(devices);
    if (devices && count) return 0;
    return xp_error_set(&base->error, -ENODEV, "no RDMA device: %s",
                        devices ? "libibverbs finds none (is ibverbs-providers installed?)"
                                : "the kernel has no RDMA driver loaded");
}

static int verbs_open(xp_ctx *base) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    verbs_settings *const settings = (verbs_settings *)base->spec.own;
    ctx->settings = settings;
    ctx->request = (struct ibv_send_wr){.sg_list = &ctx->part, .num_sge = 1};
    xp_list_init(&ctx->conns);
    xp_list_init(&ctx->leaving);
    xp_list_init(&ctx->waiting);
    xp_list_init(&ctx->loans);
    xp_list_init(&ctx->uncovered);
    xp_list_init(&ctx->polled_rings);
    if (settings->srq_buffer == XP_AUTO) settings->srq_buffer = base->unit_max;
    if (base->spec.common.pack == XP_AUTO || base->unit_max > settings->srq_buffer) {
        base->unit_max = (uint32_t)settings->srq_buffer;
    }
    ctx->buffer_size = XP_HEADER_SIZE + (uint32_t)settings->srq_buffer;
    settings->eager_rdma_size = verbs_power_of_two(settings->eager_rdma_size);
    ctx->rnr_code = verbs_rnr_code(&settings->rnr_timer);
    ctx->ack_code = verbs_ack_code(&settings->ack_timeout);
    ctx->send_loans_max = verbs_lock_limit() / 4;
    if (ibv_is_fork_initialized() == IBV_FORK_DISABLED) ibv_fork_init();
    int rc = verbs_device_can_open(ctx);
    if (rc == 0) rc = find_devices(base);
    return rc ? rc : verbs_cm_open(ctx);
}

static void verbs_close(xp_ctx *base) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    verbs_device_close(ctx);
    verbs_cm_close(ctx);
}

static bool verbs_progress(xp_ctx *base) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    if (!ctx->device) return false;
    verbs_rings_poll(ctx);
    verbs_cq_progress(ctx);
    if (!xp_list_empty(&ctx->waiting)) verbs_resume_waiting(ctx);
    if (!xp_list_empty(&ctx->leaving)) verbs_release_leaving(ctx);
    return false;
}

static int verbs_arm(xp_ctx *base, uint64_t *within_ns) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    if (!ctx->device) return 0;
    if (!ctx->notifying && verbs_failed(ibv_req_notify_cq(ctx->cq, 0))) {
        return xp_error_errno(&base->error, "cannot arm the completion queue");
    }
    ctx->notifying = true;
    const bool waiting = !xp_list_empty(&ctx->waiting);
    if (verbs_cq_fetch(ctx) || (waiting && ctx->room_freed)) return -EAGAIN;
    if (waiting && !ctx->staging.free_count) *within_ns = VERBS_STARVED;
    if (!xp_list_empty(&ctx->leaving)) *within_ns = VERBS_DRAIN_GRACE / 4;
    return verbs_rings_arm(ctx, within_ns);
}

static int verbs_describe(xp_conn *base, xp_conn_info *out) {
    const verbs_conn *const conn = (verbs_conn *)base;
    const verbs_ctx *const ctx = verbs_ctx_of(conn);
    struct ibv_port_attr port;
    out->wire = XP_WIRE_RDMA;
    out->port = conn->lanes[0].id->port_num;
    if (verbs_failed(ibv_query_port(ctx->device, (uint8_t)out->port, &port))) {
        return xp_error_errno(&base->ctx->error, "cannot query %s", ctx->base.rdma_device);
    }
    out->gid_index = conn->gid_index;
    out->mtu = conn->mtu ? conn->mtu : verbs_mtu_bytes(port.active_mtu);
    const char *const link = port.link_layer == IBV_LINK_LAYER_ETHERNET ? "RoCE" : "InfiniBand";
    snprintf(out->device, sizeof out->device, "%s", ctx->base.rdma_device);
    snprintf(out->detail, sizeof out->detail, "%s, %u QP, %s, %u READs",
             ctx->iwarp ? "iWARP" : link, conn->lane_count,
             ctx->shared.srq ? "SRQ" : "own receive queue", conn->reads_max);
    return 0;
}

static size_t verbs_counters(xp_ctx *base, xp_counter *out, size_t cap) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    verbs_counts *const counts = &ctx->counts;
    const xp_counter always[] = {
        {"ring_fallbacks", XP_COUNTER_TOTAL, counts->ring_fallbacks},
        {"rings", XP_COUNTER_LEVEL, counts->rings},
        {"rings_in_order", XP_COUNTER_LEVEL, counts->rings_in_order},
        {"send_stalls", XP_COUNTER_TOTAL, counts->send_stalls},
        {"receive_refills", XP_COUNTER_TOTAL, counts->receive_refills},
        {"work_requests", XP_COUNTER_TOTAL, counts->work_requests},
        {"doorbells", XP_COUNTER_TOTAL, counts->work_requests},
        {"signalled", XP_COUNTER_TOTAL, counts->signalled},
        {"sent_inline", XP_COUNTER_TOTAL, counts->sent_inline},
        {"rdma_reads", XP_COUNTER_TOTAL, counts->rdma_reads},
        {"rdma_writes", XP_COUNTER_TOTAL, counts->rdma_writes},
        {"striped", XP_COUNTER_TOTAL, counts->striped},
        {"window_grants", XP_COUNTER_TOTAL, counts->window_grants},
        {"registrations", XP_COUNTER_TOTAL, counts->registrations},
        {"pinned_bytes", XP_COUNTER_LEVEL, counts->pinned_bytes},
    };
    const xp_counter shared[] = {
        {"srq_depth", XP_COUNTER_LEVEL, ctx->shared.depth},
        {"srq_low_water", XP_COUNTER_LOW, counts->srq_low_water},
        {"srq_growths", XP_COUNTER_TOTAL, counts->srq_growths},
        {"srq_limit_events", XP_COUNTER_TOTAL, counts->srq_limit_events},
    };
    counts->srq_low_water = ctx->shared.posted;
    const size_t count = xp_counters_copy(out, cap, always, sizeof always / sizeof *always);
    if (!ctx->shared.srq) return count;
    return count +
           xp_counters_copy(out + count, cap - count, shared, sizeof shared / sizeof *shared);
}

XP_PLUGIN_EXPORT const xp_transport xp_plugin = {
    .abi = XP_PLUGIN_ABI,
    .ctx_size = sizeof(verbs_ctx),
    .conn_size = sizeof(verbs_conn),
    .op_size = sizeof(verbs_op),
    .mr_size = sizeof(verbs_mr),
    .open = verbs_open,
    .close = verbs_close,
    .listen = verbs_listen,
    .connect = verbs_connect,
    .disconnect = verbs_disconnect,
    .pin = verbs_mr_pin,
    .unpin = verbs_mr_unpin,
    .send = verbs_send,
    .offer = verbs_offer,
    .fetch = verbs_fetch,
    .progress = verbs_progress,
    .arm = verbs_arm,
    .describe = verbs_describe,
    .counters = verbs_counters,
};
