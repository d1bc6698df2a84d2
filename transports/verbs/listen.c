/* The end that listens. */
#include <sys/random.h>

#include "transports/verbs/connect.h"

#define BACKLOG 1024

static verbs_conn *find_or_create(verbs_ctx *ctx, struct rdma_cm_id *id, const introduction *peer) {
    if (peer->lane == 0) {
        xp_conn *const base =
            xp_conn_incoming(&ctx->base, &(xp_address){.storage = id->route.addr.dst_storage});
        if (base) return verbs_adopt(base);
    }
    XP_LIST_EACH(node, &ctx->conns) {
        verbs_conn *const conn = XP_CONTAINER(node, verbs_conn, node);
        if (conn->base.passive && conn->base.state == XP_CONN_DIALING &&
            conn->token == peer->token && conn->lane_count == peer->lane &&
            peer->lane < conn->lanes_wanted) {
            return conn;
        }
    }
    xp_error_set(&ctx->base.error, -ECONNREFUSED, "it cannot take this connection");
    return NULL;
}

static int answer(verbs_lane *lane, const introduction *peer) {
    verbs_conn *const conn = lane->conn;
    int rc = verbs_take_device(conn, lane->id);
    if (rc) return rc;
    if (peer->lane == 0 && getrandom(&conn->token, sizeof conn->token, 0) < 0) {
        return xp_error_errno(&conn->base.ctx->error, "cannot draw a token");
    }
    verbs_meet(conn, peer);
    rc = verbs_lane_open(lane);
    if (rc == 0) rc = verbs_lane_start(lane);
    if (rc == 0) rc = verbs_introduce(lane, rdma_accept);
    /* We send nothing until the peer's HELLO, so its ESTABLISHED need not be awaited. */
    if (rc == 0 && ++conn->lane_count == conn->lanes_wanted) xp_conn_ready(&conn->base);
    return rc;
}

void verbs_on_request(verbs_ctx *ctx, const cm_event *event) {
    introduction peer;
    verbs_conn *const conn = verbs_read_introduction(ctx, event->data, &peer)
                                 ? NULL
                                 : find_or_create(ctx, event->id, &peer);
    if (conn) {
        verbs_lane *const lane = &conn->lanes[peer.lane];
        lane->id = event->id;
        lane->id->context = lane;
        if (answer(lane, &peer) == 0) return;
        verbs_fail(conn);
    }
    rdma_reject(event->id, ctx->base.error.text,
                (uint8_t)strnlen(ctx->base.error.text, REASON_MAX));
    if (!conn) rdma_destroy_id(event->id);
}

int verbs_listen(xp_ctx *base, xp_address *address) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    char text[XP_ADDRESS_MAX];
    xp_address_format(address, text);
    struct rdma_cm_id *id = NULL;
    if (verbs_device_can_open(ctx)) return base->error.code;
    if (rdma_create_id(ctx->cm, &id, NULL, RDMA_PS_TCP)) {
        return xp_error_errno(&base->error, "cannot listen on %s", text);
    }
    int rc = rdma_bind_addr(id, &address->any)
                 ? xp_error_errno(&base->error, "cannot listen on %s", text)
                 : 0;
    if (rc == -ENODEV || (rc == 0 && !id->verbs && !xp_address_is_wildcard(address))) {
        rc = xp_error_set(
            &base->error, -ENODEV,
            "no RDMA device has the address %s: use that of its network interface (rdma link)",
            text);
    }
    if (rc == 0 && id->verbs) rc = verbs_device_use(ctx, id);
    if (rc == 0 && rdma_listen(id, BACKLOG))
        rc = xp_error_errno(&base->error, "cannot listen on %s", text);
    if (rc) {
        rdma_destroy_id(id);
        return rc;
    }
    ctx->listener = id;
    address->storage = id->route.addr.src_storage;
    return 0;
}
