/* What the parts of core call in each other. */
#ifndef XPORT_CORE_INTERNAL_H
#define XPORT_CORE_INTERNAL_H

#include "core/transport.h"

/* poll.c */
int xp_loop_open(xp_ctx *ctx);
void xp_loop_close(xp_ctx *ctx);
int xp_loop_watch(xp_ctx *ctx, xp_watch *watch, uint32_t events);
void xp_loop_sweeping(xp_ctx *ctx, bool on);

/* connection.c */
xp_conn *xp_conn_arrive(xp_ctx *ctx, const xp_address *peer);
void xp_conn_end(xp_conn *conn, const xp_error *why);
void xp_conn_attend(xp_conn *conn);

/* handshake.c */
void xp_handshake_start(xp_conn *conn);
int xp_handshake_send(xp_conn *conn);
void xp_handshake_take(xp_conn *conn, const uint8_t *body, uint32_t len);

/* deadline.c: the context's timeout is this many sweeps. */
#define XP_SWEEPS 8U
void xp_deadline_sweep(xp_ctx *ctx);

/* operation.c */
int xp_op_check(const xp_conn *conn, const void *buf, size_t len, const xp_mr *mr);
xp_op *xp_op_allocate(xp_ctx *ctx);
void xp_ops_complete(xp_conn *conn, xp_op_queue *queue, xp_event_type type);
void xp_ops_free_spares(xp_ctx *ctx);

/* send.c */
int xp_send_control(xp_conn *conn, xp_unit_kind kind, const void *body, uint32_t len);
void xp_send_attend(xp_conn *conn);

/* receive.c */
void xp_receive_unit(xp_conn *conn, xp_header header, const uint8_t *body);
void xp_receive_attend(xp_conn *conn);

/* census.c */
int xp_census_open(xp_ctx *ctx);
void xp_census_add(struct xp_census *census, uint64_t size);
void xp_census_close(struct xp_census *census);

/* backlog.c */
typedef struct xp_held_unit {
    xp_list node;
    xp_header header;
    uint32_t capacity;
    uint8_t body[];
} xp_held_unit;

void xp_backlog_add(xp_conn *conn, xp_header header, const uint8_t *body);
void xp_backlog_drop(xp_ctx *ctx, xp_held_unit *unit);
void xp_backlog_clear(xp_conn *conn);

static inline void xp_emit(xp_conn *conn, xp_event *event) {
    xp_ctx *const ctx = conn->ctx;
    event->conn = conn;
    event->conn_user = conn->user;
    ctx->events++;
    ctx->handler(ctx->handler_arg, event);
}

/* Has a control unit sent as soon as the backend has room. */
static inline void xp_conn_owe(xp_conn *conn, xp_unit_kind kind) {
    conn->tx.due |= 1U << kind;
    xp_conn_wake(conn);
}

static inline bool xp_conn_established(const xp_conn *conn) {
    return conn->state == XP_CONN_OPEN || conn->state == XP_CONN_DRAINING;
}

/* Whether the peer should hear of consumed units even if there is nothing to send it. */
static inline bool xp_credits_owed(const xp_conn *conn) {
    const uint32_t owed = (uint16_t)(conn->rx.consumed - conn->rx.told);
    return (2 * owed >= conn->window || (conn->rx.credit_now && owed)) && !conn->ctx->self_paced;
}

/* Prepares a spare operation, which stays spare until xp_op_commit(). NULL: out of memory. */
static inline xp_op *xp_op_prepare(xp_conn *conn, const void *buf, size_t len, xp_mr *mr,
                                   void *user) {
    xp_op *const op = conn->ctx->spare_ops ? conn->ctx->spare_ops : xp_op_allocate(conn->ctx);
    if (XP_UNLIKELY(!op)) return NULL;
    *op = (xp_op){conn, (uint8_t *)buf, len, mr, user, op->next, false};
    return op;
}

static inline void xp_op_commit(xp_op_queue *queue, xp_op *op) {
    op->conn->ctx->spare_ops = op->next;
    op->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = op;
    queue->last = op;
    if (op->mr) op->mr->users++;
}

#endif
