/* Leaving. Destroying a queue pair discards its completions on some devices, and with them the
 * SRQ buffers that they name. So it first goes to the error state, and is destroyed only when the
 * device has let go of the SRQ and the CQ has been emptied since. Not every device says when it
 * has let go (LAST_WQE_REACHED), so a short grace stands in. */
#include "transports/verbs/verbs.h"

static void release(verbs_conn *conn) {
    for (uint32_t i = 0; i < VERBS_LANES_MAX; i++) verbs_lane_close(&conn->lanes[i]);
    verbs_rendezvous_abandon(conn);
    verbs_ring_close(conn);
    verbs_pool_free(verbs_ctx_of(conn), &conn->rq.pool);
    xp_list_remove(&conn->node);
    xp_conn_released(&conn->base);
}

void verbs_disconnect(xp_conn *base) {
    verbs_conn *const conn = (verbs_conn *)base;
    xp_list_remove(&conn->waiting);
    xp_list_remove(&conn->ring_in.polled);
    if (!conn->lanes[0].qp) {
        release(conn);
        return;
    }
    for (uint32_t i = 0; i < VERBS_LANES_MAX && conn->lanes[i].qp; i++) {
        ibv_modify_qp(conn->lanes[i].qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR},
                      IBV_QP_STATE);
        rdma_disconnect(conn->lanes[i].id);
    }
    conn->leave_by_ns = xp_clock_ns(CLOCK_MONOTONIC) + VERBS_DRAIN_GRACE;
    xp_list_remove(&conn->node);
    xp_list_append(&verbs_ctx_of(conn)->leaving, &conn->node);
}

static bool drained(const verbs_conn *conn) {
    for (uint32_t i = 0; i < VERBS_LANES_MAX && conn->lanes[i].qp; i++) {
        if (!conn->lanes[i].drained) return false;
    }
    return true;
}

void verbs_release_leaving(verbs_ctx *ctx) {
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
    XP_LIST_EACH(node, &ctx->leaving) {
        verbs_conn *const conn = XP_CONTAINER(node, verbs_conn, node);
        if (now < conn->leave_by_ns && !drained(conn)) continue;
        verbs_cq_sweep(ctx);
        if (conn->base.cause.code) verbs_srq_suspect_loss(ctx);
        release(conn);
    }
}
