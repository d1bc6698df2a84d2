/* Operations, from the spare list to their one event. */
#include <stdlib.h>

#include "core/internal.h"

int xp_op_check(const xp_conn *conn, const void *buf, size_t len, const xp_mr *mr) {
    xp_error *const why = &conn->ctx->error;
    if (!buf && len) return xp_error_set(why, -EINVAL, "the buffer is NULL");
    if (!mr) return 0;
    if (mr->ctx != conn->ctx) {
        return xp_error_set(why, -EINVAL, "the registration belongs to another context");
    }
    const uintptr_t offset = (uintptr_t)buf - (uintptr_t)mr->buf;
    if (len && (offset > mr->len || len > mr->len - offset)) {
        return xp_error_set(why, -EINVAL, "the %zu-byte buffer lies outside its registration", len);
    }
    return 0;
}

xp_op *xp_op_allocate(xp_ctx *ctx) {
    ctx->spare_ops = calloc(1, ctx->transport->op_size);
    if (!ctx->spare_ops) xp_error_errno(&ctx->error, "cannot allocate an operation");
    return ctx->spare_ops;
}

static void complete(xp_conn *conn, xp_op *op, xp_event_type type) {
    xp_event event = {.type = type, .user = op->user, .data = op->buf, .len = op->len};
    if (!op->done && conn->cause.code) {
        event.status = conn->cause.code;
        event.cause = conn->cause.text;
        /* A later payload may be whole, but to deliver it would leave a gap. */
        if (type == XP_EVENT_RECEIVED && op->next) op->next->done = false;
    }
    if (op->mr) op->mr->users--;
    if (type == XP_EVENT_RECEIVED) {
        conn->rx.fetches--;
        conn->ctx->totals.received += event.status == 0;
    } else if (op->len > conn->eager_max) {
        conn->tx.offers--;
        if (conn->tx.blocked) xp_conn_wake(conn); /* perhaps by a handler of this very pass */
    }
    op->next = conn->ctx->spare_ops;
    conn->ctx->spare_ops = op;
    xp_emit(conn, &event);
}

/* Stops at what was queued on entry, so that a handler that sends on SENT cannot hold us here. */
void xp_ops_complete(xp_conn *conn, xp_op_queue *queue, xp_event_type type) {
    const xp_op *const last = queue->last;
    for (bool more = true; more && queue->first;) {
        xp_op *const op = queue->first;
        if (!op->done && conn->state != XP_CONN_RELEASED) return;
        queue->first = op->next;
        more = op != last;
        complete(conn, op, type);
    }
}

void xp_ops_free_spares(xp_ctx *ctx) {
    while (ctx->spare_ops) {
        xp_op *const op = ctx->spare_ops;
        ctx->spare_ops = op->next;
        free(op);
    }
}
