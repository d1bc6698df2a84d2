/* The completion queue. A failed completion has no opcode, so wr_id says what it was for. */
#include "transports/verbs/verbs.h"

static inline verbs_lane *find_lane(const verbs_ctx *ctx, uint32_t qp_num) {
    verbs_lane *lane = ctx->buckets[qp_num % VERBS_BUCKETS];
    while (lane && lane->qp->qp_num != qp_num) lane = lane->bucket_next;
    return lane;
}

static __attribute__((cold)) void take_failure(verbs_conn *conn, enum ibv_wc_status status) {
    if (status == IBV_WC_RETRY_EXC_ERR) {
        XP_CONN_FAIL(
            &conn->base, -ETIMEDOUT,
            "the peer's adapter does not answer (link down, or packets lost) within retries "
            "and ack_timeout");
    } else if (status == IBV_WC_LOC_QP_OP_ERR && verbs_ctx_of(conn)->soft_roce) {
        /* Where an adapter would retry, Soft-RoCE fails the first packet that it cannot route. */
        XP_CONN_FAIL(&conn->base, -EIO,
                     "Soft-RoCE cannot send (%s): check the link and the route to the peer",
                     ibv_wc_status_str(status));
    } else if (status == IBV_WC_RNR_RETRY_EXC_ERR) {
        XP_CONN_FAIL(&conn->base, -ENOBUFS,
                     "the peer had no receive buffer: raise its srq, or rnr_retries here");
    } else if (status == IBV_WC_WR_FLUSH_ERR) {
        XP_CONN_FAIL(&conn->base, -ECONNRESET, "the connection was broken off");
    } else {
        XP_CONN_FAIL(&conn->base, -EIO, "a work request failed: %s", ibv_wc_status_str(status));
    }
}

static inline void take_unit(verbs_conn *conn, const uint8_t *unit, uint32_t size) {
    const xp_header header = xp_load64(unit);
    const uint32_t kind = xp_header_kind(header);
    const uint8_t *const body = unit + XP_HEADER_SIZE;
    if (size != XP_HEADER_SIZE + xp_header_len(header) || kind > VERBS_WRITE_DONE) {
        xp_conn_violation(&conn->base, "a malformed unit");
    } else if (kind < XP_UNIT_BACKEND) {
        if (xp_header_seq(header) != conn->base.rx.arrived) verbs_ring_drain(conn);
        xp_conn_deliver(&conn->base, header, body);
        if (kind <= XP_UNIT_PACK) verbs_ring_earn(conn, xp_header_len(header));
    } else if (kind <= VERBS_RING_STOPPED) {
        verbs_ring_control(conn, header, body);
    } else {
        conn->base.rx.heard = true;
        verbs_rendezvous_control(conn, header, body);
    }
}

static inline void take_receive(verbs_ctx *ctx, verbs_lane *lane, const struct ibv_wc *done) {
    verbs_conn *const conn = lane ? lane->conn : NULL;
    const bool alive = conn && xp_conn_alive(&conn->base);
    if (!ctx->shared.srq && !alive) return; /* its own buffers go with it */
    verbs_buffer *const buffer = (verbs_buffer *)(uintptr_t)done->wr_id;
    verbs_rq *const rq = ctx->shared.srq ? &ctx->shared : &conn->rq;
    rq->posted -= !rq->srq; /* the shared queue is counted for a whole poll at once */
    ctx->latest_completed = buffer->post;
    if (conn) conn->past_post = buffer->post;
    buffer->post = 0;
    if (alive) take_unit(conn, buffer->data, done->byte_len);
    verbs_pool_give(&rq->pool, buffer);
    if (verbs_rq_postable(rq) < rq->refill || verbs_rq_refill(ctx, rq) == 0) return;
    if (rq->srq) {
        verbs_fail_all(ctx, &ctx->base.error);
    } else {
        verbs_fail(conn);
    }
}

static inline void take_send(verbs_lane *lane, const struct ibv_wc *done) {
    verbs_conn *const conn = lane->conn;
    verbs_lane_completed(lane, (uint32_t)(done->wr_id >> 1));
    if (xp_list_empty(&conn->ops)) return;
    conn->base.rx.heard = true; /* a long transfer is progress, though no unit arrives */
    verbs_rendezvous_advance(conn);
}

XP_COLD void verbs_cq_failed(verbs_ctx *ctx) {
    xp_error_set(&ctx->base.error, -EIO, "cannot poll the completion queue");
    verbs_fail_all(ctx, &ctx->base.error);
}

/* Acts on what verbs_cq_fetch() found. */
void verbs_cq_act(verbs_ctx *ctx) {
    const struct ibv_wc *const end = ctx->polled + ctx->polled_count;
    uint32_t receives = 0;
    for (const struct ibv_wc *done = ctx->polled; done != end; done++) {
        receives += !(done->wr_id & VERBS_SEND_ID);
    }
    if (receives && ctx->shared.srq) verbs_srq_consumed(ctx, receives);
    for (const struct ibv_wc *done = ctx->polled; done != end; done++) {
        verbs_lane *const lane = find_lane(ctx, done->qp_num);
        if (lane && done->status != IBV_WC_SUCCESS) take_failure(lane->conn, done->status);
        if (!(done->wr_id & VERBS_SEND_ID)) {
            take_receive(ctx, lane, done);
        } else if (lane && xp_conn_alive(&lane->conn->base)) {
            take_send(lane, done);
        }
    }
    ctx->polled_count = 0;
    if (ctx->suspects) verbs_srq_audit(ctx);
}

/* Acts on all that the CQ holds now. */
void verbs_cq_sweep(verbs_ctx *ctx) {
    for (const uint64_t until = ctx->cq_sweeps + 2; ctx->cq_sweeps < until;) verbs_cq_progress(ctx);
}
