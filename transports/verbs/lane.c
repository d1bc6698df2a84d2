/* A queue pair's life. We make its transitions ourselves, so that our timers hold from the first
 * packet: librdmacm would set an RNR timer of 655 ms. */
#include <inttypes.h>
#include <stdlib.h>

#include "transports/verbs/verbs.h"

#define INLINE_AUTO 220U
#define INLINE_STEP 4U

static struct ibv_qp *create_qp(const verbs_ctx *ctx, verbs_lane *lane, uint32_t receives,
                                uint32_t inline_max) {
    struct ibv_qp_init_attr wanted = {.qp_context = lane,
                                      .send_cq = ctx->cq,
                                      .recv_cq = ctx->cq,
                                      .srq = ctx->shared.srq,
                                      .cap = {.max_send_wr = (uint32_t)ctx->settings->send_queue,
                                              .max_recv_wr = ctx->shared.srq ? 0 : receives,
                                              .max_send_sge = 1,
                                              .max_recv_sge = ctx->shared.srq ? 0 : 1,
                                              .max_inline_data = inline_max},
                                      .qp_type = IBV_QPT_RC};
    return ibv_create_qp(ctx->pd, &wanted);
}

/* No attribute reports the limit: a device refuses a queue pair that asks for more. */
int verbs_probe_inline(verbs_ctx *ctx) {
    const uint64_t asked = ctx->settings->inline_max;
    uint32_t size = asked == XP_AUTO ? INLINE_AUTO : (uint32_t)asked;
    struct ibv_qp *qp = create_qp(ctx, NULL, 1, size);
    while (!qp && size && errno != ENOMEM) {
        size = (size - 1) / INLINE_STEP * INLINE_STEP;
        qp = create_qp(ctx, NULL, 1, size);
    }
    if (!qp) return verbs_allocation_failed(ctx, "a queue pair", 0);
    ibv_destroy_qp(qp);
    if (asked != XP_AUTO && size != asked) {
        return xp_error_set(&ctx->base.error, -EINVAL,
                            "inline=%" PRIu64 " is above %s's limit of %u", asked,
                            ctx->base.rdma_device, size);
    }
    ctx->settings->inline_max = size;
    return 0;
}

/* A path that is wider than the port would lose every full packet, silently. */
static int adopt_path(verbs_lane *lane, const struct ibv_qp_attr *attr) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    struct ibv_port_attr port;
    lane->conn->mtu = verbs_mtu_bytes(attr->path_mtu);
    lane->conn->gid_index = attr->ah_attr.is_global ? attr->ah_attr.grh.sgid_index : -1;
    if (ibv_query_port(ctx->device, lane->id->port_num, &port) ||
        attr->path_mtu <= port.active_mtu) {
        return 0;
    }
    return xp_error_set(&ctx->base.error, -EMSGSIZE,
                        "the path MTU of %u is above %s's %u: give both ends the same MTU",
                        lane->conn->mtu, ctx->base.rdma_device, verbs_mtu_bytes(port.active_mtu));
}

static int move(verbs_lane *lane, enum ibv_qp_state state) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    struct ibv_qp_attr attr = {.qp_state = state};
    int mask = 0;
    if (rdma_init_qp_attr(lane->id, &attr, &mask)) {
        return xp_error_errno(&ctx->base.error, "cannot get a queue pair's path");
    }
    if (mask & IBV_QP_PATH_MTU && adopt_path(lane, &attr)) return ctx->base.error.code;
    /* The mask says which of these the transition takes; on iWARP, none. */
    attr.max_dest_rd_atomic = (uint8_t)lane->conn->serves_max;
    attr.max_rd_atomic = (uint8_t)lane->conn->reads_max;
    attr.min_rnr_timer = ctx->rnr_code;
    attr.timeout = ctx->ack_code;
    attr.retry_cnt = (uint8_t)ctx->settings->retries;
    attr.rnr_retry = (uint8_t)ctx->settings->rnr_retries;
    return verbs_failed(ibv_modify_qp(lane->qp, &attr, mask))
               ? xp_error_errno(&ctx->base.error, "cannot bring up a queue pair")
               : 0;
}

static verbs_lane **bucket_of(verbs_lane *lane) {
    return &verbs_ctx_of(lane->conn)->buckets[lane->qp->qp_num % VERBS_BUCKETS];
}

/* A lane's receives and its one request for a completion always have room; sends share the rest. */
static int reserve_completions(verbs_lane *lane, uint32_t count) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    if (count > ctx->cq_free || ctx->cq_reserved + count > ctx->settings->cq / 4 * 3) {
        return xp_error_set(&ctx->base.error, -ENOSPC,
                            "the completion queue has no room for another peer: raise cq=%" PRIu64,
                            ctx->settings->cq);
    }
    lane->reserved = count;
    ctx->cq_reserved += count;
    ctx->cq_free -= count;
    return 0;
}

int verbs_lane_open(verbs_lane *lane) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    const bool own_queue = !ctx->shared.srq && lane == lane->conn->lanes;
    const uint32_t receives = own_queue ? verbs_own_rq_depth(ctx) : 0;
    int rc = reserve_completions(lane, receives + 1);
    if (rc) return rc;
    lane->slots = calloc((size_t)ctx->slot_mask + 1, sizeof *lane->slots);
    if (!lane->slots) return xp_error_errno(&ctx->base.error, "cannot allocate a send queue");
    lane->qp = create_qp(ctx, lane, receives ? receives : 1, (uint32_t)ctx->settings->inline_max);
    if (!lane->qp) return verbs_allocation_failed(ctx, "a queue pair", 0);
    lane->bucket_next = *bucket_of(lane);
    *bucket_of(lane) = lane;
    rc = move(lane, IBV_QPS_INIT);
    return rc == 0 && own_queue ? verbs_own_rq_open(lane->conn) : rc;
}

/* INIT comes again because the access flags are known only now. */
int verbs_lane_start(verbs_lane *lane) {
    int rc = move(lane, IBV_QPS_INIT);
    if (rc == 0) rc = move(lane, IBV_QPS_RTR);
    if (rc == 0) rc = move(lane, IBV_QPS_RTS);
    return rc;
}

void verbs_lane_close(verbs_lane *lane) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    if (lane->qp) {
        verbs_lane **link = bucket_of(lane);
        while (*link != lane) link = &(*link)->bucket_next;
        *link = lane->bucket_next;
        ibv_destroy_qp(lane->qp);
        verbs_lane_forget(lane);
    }
    if (lane->id) rdma_destroy_id(lane->id);
    free(lane->slots);
    ctx->cq_reserved -= lane->reserved;
    ctx->cq_free += lane->reserved;
}
