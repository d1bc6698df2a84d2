/* Deadlines. They count sweeps rather than read the clock, so that time in which this process did
 * not poll is never held against a peer. */
#include "core/internal.h"
#include "core/units.h"

/* An idle connection owes nothing. On a self-paced one that we do not read, only the wire can tell
 * whether the peer answers. */
static bool waiting(xp_conn *conn) {
    if (conn->ctx->self_paced && xp_conn_held(conn) && !conn->rx.fetches &&
        !conn->ctx->transport->silent(conn)) {
        return false;
    }
    return conn->state == XP_CONN_DRAINING || conn->tx.ops.first || conn->rx.fetches ||
           conn->tx.blocked || conn->tx.pack_count;
}

static void keep_in_touch(xp_conn *conn) {
    /* The peer's PING may be stuck behind what we have yet to read, so it is answered unasked. */
    const bool reading = conn->rx.heard || (conn->ctx->self_paced && xp_conn_held(conn));
    if (reading && conn->tx.seq == conn->tx.swept_seq && !conn->ctx->no_spare_receives) {
        xp_conn_owe(conn, XP_UNIT_PONG);
    }
    conn->tx.swept_seq = conn->tx.seq;
    /* An idle wire notices that it is cut only by sending. */
    if (!conn->rx.heard && !conn->tx.pinged) {
        conn->tx.pinged = true;
        xp_conn_owe(conn, XP_UNIT_PING);
    }
}

static void sweep(xp_conn *conn) {
    const bool established = xp_conn_established(conn);
    const bool excused = established && (conn->rx.heard || !waiting(conn));
    if (established) keep_in_touch(conn);
    conn->rx.heard = false;
    conn->quiet_sweeps = excused ? 0 : conn->quiet_sweeps + 1;
    if (conn->quiet_sweeps < XP_SWEEPS) return;
    char text[XP_UNIT_TEXT_MAX];
    XP_CONN_FAIL(conn, -ETIMEDOUT, "%s within timeout=%s",
                 established ? "no sign of life from the peer (stopped, cut off or not polling)"
                             : "not connected",
                 xp_format_time(conn->ctx->spec.common.timeout, text));
}

void xp_deadline_sweep(xp_ctx *ctx) {
    XP_LIST_EACH(node, &ctx->conns) {
        xp_conn *const conn = XP_CONTAINER(node, xp_conn, node);
        if (xp_conn_alive(conn)) sweep(conn);
    }
}
