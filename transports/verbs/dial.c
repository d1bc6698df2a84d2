/* The end that connects. */
#include "transports/verbs/connect.h"

#define RESOLVE_MS_MAX 5000U

static int resolve_ms(const verbs_ctx *ctx) {
    return (int)verbs_min(ctx->base.spec.common.timeout / XP_MILLISECOND, RESOLVE_MS_MAX);
}

static int dial(verbs_lane *lane) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    if (rdma_create_id(ctx->cm, &lane->id, lane, RDMA_PS_TCP) ||
        rdma_resolve_addr(lane->id, NULL, &lane->conn->base.peer.any, resolve_ms(ctx))) {
        return xp_error_errno(&ctx->base.error, "no RDMA device reaches this address");
    }
    return 0;
}

int verbs_connect(xp_conn *base) {
    verbs_conn *const conn = verbs_adopt(base);
    return verbs_device_can_open(verbs_ctx_of(conn)) || dial(conn->lanes) ? verbs_fail(conn) : 0;
}

int verbs_on_address(verbs_lane *lane) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    const int rc = verbs_take_device(lane->conn, lane->id);
    if (rc || rdma_resolve_route(lane->id, resolve_ms(ctx)) == 0) return rc;
    return xp_error_errno(&ctx->base.error, "no RDMA route");
}

int verbs_on_route(verbs_lane *lane) {
    const int rc = verbs_lane_open(lane);
    return rc ? rc : verbs_introduce(lane, rdma_connect);
}

/* On iWARP the kernel has already started the queue pair, and says ESTABLISHED instead. */
int verbs_on_answer(verbs_lane *lane, const cm_event *event) {
    verbs_conn *const conn = lane->conn;
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    introduction peer;
    int rc = verbs_read_introduction(ctx, event->data, &peer);
    if (rc) return rc;
    conn->token = peer.token;
    verbs_meet(conn, &peer);
    if (event->type == RDMA_CM_EVENT_CONNECT_RESPONSE) {
        rc = verbs_lane_start(lane);
        if (rc) return rc;
        if (rdma_establish(lane->id)) return xp_error_errno(&ctx->base.error, "cannot connect");
    }
    if (++conn->lane_count < conn->lanes_wanted) return dial(lane + 1);
    xp_conn_ready(&conn->base);
    return 0;
}

int verbs_on_rejected(verbs_ctx *ctx, const cm_event *event) {
    char reason[REASON_MAX] = "";
    for (size_t i = 0; i + 1 < sizeof reason && event->data[i] >= ' ' && event->data[i] <= '~';
         i++) {
        reason[i] = (char)event->data[i];
    }
    if (*reason)
        return xp_error_set(&ctx->base.error, -ECONNREFUSED, "the peer refused: %s", reason);
    errno = ECONNREFUSED;
    return xp_error_errno(&ctx->base.error, "cannot connect");
}
