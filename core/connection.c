/* A connection's life, from creation to its CLOSED event. */
#include <stdlib.h>

#include "core/internal.h"

static xp_conn *create(xp_ctx *ctx, const xp_address *peer) {
    xp_conn *const conn = calloc(1, ctx->transport->conn_size);
    if (!conn) return NULL;
    conn->ctx = ctx;
    conn->peer = *peer;
    conn->window = ctx->window;
    conn->offers_max = ctx->offers_max;
    conn->eager_max = (uint32_t)ctx->spec.common.eager_max;
    conn->unit_max = ctx->unit_max;
    xp_list_init(&conn->woken);
    xp_list_init(&conn->rx.backlog);
    if (xp_list_empty(&ctx->conns)) xp_loop_sweeping(ctx, true);
    xp_list_append(&ctx->conns, &conn->node);
    ctx->unsettled++;
    return conn;
}

xp_conn *xp_conn_arrive(xp_ctx *ctx, const xp_address *peer) {
    xp_conn *const conn = ctx->closing ? NULL : create(ctx, peer);
    if (conn) conn->passive = true;
    return conn;
}

int xp_connect(xp_ctx *ctx, const char *addr, void *user, xp_conn **out) {
    xp_address peer;
    int rc = xp_address_parse(addr, &peer, &ctx->error);
    if (rc) return rc;
    xp_conn *const conn = create(ctx, &peer);
    if (!conn) return xp_error_errno(&ctx->error, "cannot allocate a connection");
    conn->user = user;
    rc = ctx->transport->connect(conn);
    if (rc < 0 && xp_conn_alive(conn)) return xp_conn_fail(conn, &ctx->error);
    conn->known = true;
    if (out) *out = conn;
    return 0;
}

static void stop(xp_conn *conn) {
    if (conn->state != XP_CONN_DIALING) conn->ctx->unsettled++;
    conn->state = XP_CONN_FAILED;
    xp_conn_wake(conn);
}

/* Each end has everything, and we know it. */
static bool delivered(const xp_conn *conn) {
    return conn->tx.byes && conn->rx.fin_seen;
}

void xp_conn_end(xp_conn *conn, const xp_error *why) {
    if (!xp_conn_alive(conn)) return;
    char peer[XP_ADDRESS_MAX];
    xp_address_format(&conn->peer, peer);
    if (delivered(conn) && why->code != -ECONNABORTED) {
        /* A peer that has said and heard everything may leave before its last word arrives. */
        xp_error_set(&conn->cause, 0, "the connection is closed");
    } else if (conn->state == XP_CONN_GREETING && why->code == -ECONNRESET) {
        xp_error_set(&conn->cause, -ECONNREFUSED, "%s: the peer did not accept: %s", peer,
                     why->text);
    } else {
        xp_error_set(&conn->cause, why->code, "%s: %s", peer, why->text);
    }
    stop(conn);
}

void xp_disconnect(xp_conn *conn, unsigned flags) {
    if (flags & XP_ABORT || !xp_conn_established(conn)) {
        XP_CONN_FAIL(conn, -ECONNABORTED, "the connection was aborted at this end");
        return;
    }
    conn->state = XP_CONN_DRAINING;
    xp_conn_wake(conn);
}

/* An end leaves only when the peer knows as much, so that losing the connection is clean there. */
static void finish_drain(xp_conn *conn) {
    if (conn->tx.byes == 2) {
        XP_CONN_FAIL(conn, 0, "drained");
    } else if (!conn->tx.bye_repeated && !(conn->tx.due & 1U << XP_UNIT_BYE)) {
        conn->tx.bye_repeated = true;
        xp_conn_owe(conn, XP_UNIT_BYE);
    }
}

static void destroy(xp_conn *conn) {
    xp_ctx *const ctx = conn->ctx;
    xp_ops_complete(conn, &conn->rx.ops, XP_EVENT_RECEIVED);
    xp_ops_complete(conn, &conn->tx.ops, XP_EVENT_SENT);
    if (conn->known) {
        xp_emit(conn, &(xp_event){.type = XP_EVENT_CLOSED,
                                  .status = conn->cause.code,
                                  .cause = conn->cause.code ? conn->cause.text : NULL});
    }
    xp_backlog_clear(conn);
    xp_list_remove(&conn->woken);
    xp_list_remove(&conn->node);
    if (xp_list_empty(&ctx->conns)) xp_loop_sweeping(ctx, false);
    ctx->unsettled--;
    free(conn->tx.pack);
    free(conn);
}

void xp_conn_attend(xp_conn *conn) {
    if (conn->state != XP_CONN_DIALING && xp_conn_alive(conn)) {
        xp_receive_attend(conn);
        if (xp_conn_alive(conn)) xp_send_attend(conn);
        if (delivered(conn)) finish_drain(conn);
    }
    if (conn->state == XP_CONN_FAILED) {
        conn->state = XP_CONN_LEAVING;
        conn->ctx->transport->disconnect(conn);
    }
    if (conn->state == XP_CONN_RELEASED) destroy(conn);
}

int xp_describe(xp_conn *conn, xp_conn_info *out) {
    if (!xp_conn_alive(conn) || conn->state < XP_CONN_REQUESTED) {
        return xp_error_set(&conn->ctx->error, -ENOTCONN, "the connection is not open");
    }
    *out = (xp_conn_info){.gid_index = -1};
    const int rc = conn->ctx->transport->describe(conn, out);
    out->eager_max = conn->eager_max;
    xp_address_format(&conn->local, out->local);
    xp_address_format(&conn->peer, out->peer);
    return rc;
}
