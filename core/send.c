/* The sending half of a connection: packing, credits and back-pressure. */
#include <stdlib.h>

#include "core/internal.h"

static inline bool has_credit(const xp_conn *conn) {
    return (uint16_t)(conn->tx.seq - conn->tx.acked) < conn->window || conn->ctx->self_paced;
}

static inline xp_header next_header(const xp_conn *conn, xp_unit_kind kind, uint32_t len) {
    return xp_header_make(kind, len, conn->tx.seq, conn->rx.consumed);
}

static inline void note_told(xp_conn *conn) {
    conn->rx.told = conn->rx.consumed;
    conn->rx.credit_now = false;
}

static inline int send_numbered(xp_conn *conn, xp_unit_kind kind, const void *body, uint32_t len,
                                uint32_t messages, xp_op *op) {
    if (XP_UNLIKELY(!has_credit(conn))) return -EAGAIN;
    xp_ctx *const ctx = conn->ctx;
    ctx->unit_messages = messages;
    const int rc = ctx->transport->send(conn, next_header(conn, kind, len), body, op);
    if (XP_UNLIKELY(rc < 0)) return rc;
    conn->tx.seq++;
    ctx->totals.sent_small += messages;
    note_told(conn);
    return rc;
}

int xp_send_control(xp_conn *conn, xp_unit_kind kind, const void *body, uint32_t len) {
    conn->ctx->unit_messages = 0;
    const int rc = conn->ctx->transport->send(conn, next_header(conn, kind, len), body, NULL);
    if (rc == 0) note_told(conn);
    return rc;
}

static int flush_pack(xp_conn *conn) {
    xp_sender *const tx = &conn->tx;
    if (!tx->pack_count) return 0;
    const int rc = send_numbered(conn, XP_UNIT_PACK, tx->pack, tx->pack_len, tx->pack_count, NULL);
    if (rc < 0) return rc;
    conn->ctx->totals.sent_packs++;
    tx->pack_len = 0;
    tx->pack_count = 0;
    return 0;
}

static inline bool pack_has_room(const xp_conn *conn, size_t len) {
    return conn->tx.pack_len + XP_PACK_PREFIX + len <= conn->unit_max;
}

static inline void pack_append(xp_sender *tx, const uint8_t *buf, size_t len) {
    uint8_t *const at = tx->pack + tx->pack_len;
    tx->pack_len += XP_PACK_PREFIX + (uint32_t)len;
    tx->pack_count++;
    xp_store32(at, (uint32_t)len);
    xp_copy_small(at + XP_PACK_PREFIX, buf, len);
}

static inline int send_small(xp_conn *conn, const void *buf, size_t len, bool more, xp_op *op) {
    xp_sender *const tx = &conn->tx;
    if (tx->pack_count && !pack_has_room(conn, len)) {
        const int rc = flush_pack(conn);
        if (rc < 0) return rc;
    }
    if (!tx->pack_count) {
        /* A message that would fill a pack by itself is spared the copy. */
        const bool packs = more && pack_has_room(conn, 2 * len + XP_PACK_PREFIX);
        if (packs && !tx->pack) tx->pack = malloc(conn->unit_max);
        if (!packs || !tx->pack) {
            return send_numbered(conn, XP_UNIT_MESSAGE, buf, (uint32_t)len, 1, op);
        }
        xp_conn_wake(conn);
    }
    pack_append(tx, buf, len);
    if (!more) flush_pack(conn); /* if it cannot leave now, it does when there is room */
    return 0;
}

static int send_large(xp_conn *conn, xp_op *op, bool more) {
    xp_ctx *const ctx = conn->ctx;
    int rc = flush_pack(conn);
    if (rc < 0) return rc;
    if (!has_credit(conn) || conn->tx.offers >= conn->offers_max) return -EAGAIN;
    rc = ctx->transport->offer(conn, next_header(conn, XP_UNIT_OFFER, 0), op, more);
    if (rc < 0) return rc;
    conn->tx.seq++;
    conn->tx.offers++;
    ctx->totals.sent_rendezvous++;
    ctx->totals.sent_unregistered += !op->mr;
    note_told(conn);
    return XP_KEPT;
}

static XP_COLD int refuse(xp_conn *conn, int rc) {
    if (conn->state > XP_CONN_OPEN) {
        return xp_error_set(&conn->ctx->error, -EPIPE, "cannot send: %s",
                            conn->cause.code ? conn->cause.text : "the connection is closing");
    }
    if (rc != -EAGAIN) return rc;
    conn->ctx->totals.credit_stalls += !conn->tx.blocked && !has_credit(conn);
    conn->tx.blocked = true;
    return rc;
}

static XP_COLD int refuse_request(xp_conn *conn, size_t len, unsigned flags) {
    xp_error *const why = &conn->ctx->error;
    if (flags & ~(unsigned)(XP_MORE | XP_COPY)) {
        return xp_error_set(why, -EINVAL, "unknown send flags %#x", flags);
    }
    if (len > XP_MESSAGE_MAX) {
        return xp_error_set(why, -EMSGSIZE, "a message of %zu bytes is above the 2 GiB limit", len);
    }
    return xp_error_set(why, -EMSGSIZE, "XP_COPY takes up to eager_max (%u) bytes, not %zu",
                        conn->eager_max, len);
}

static __attribute__((noinline)) int send_any(xp_conn *conn, const void *buf, size_t len, xp_mr *mr,
                                              unsigned flags, void *user) {
    const bool large = len > conn->eager_max;
    if (XP_UNLIKELY(flags > (XP_MORE | XP_COPY) ||
                    (large && (len > XP_MESSAGE_MAX || flags & XP_COPY)))) {
        return refuse_request(conn, len, flags);
    }
    if ((mr || !buf) && xp_op_check(conn, buf, len, mr)) return -EINVAL;
    if (XP_UNLIKELY(conn->state != XP_CONN_OPEN)) return refuse(conn, -EAGAIN);
    if (!buf) buf = "";
    xp_op *op = NULL;
    if (!(flags & XP_COPY)) {
        op = xp_op_prepare(conn, buf, len, mr, user);
        if (XP_UNLIKELY(!op)) return -ENOMEM;
    }
    const bool more = flags & XP_MORE;
    const int rc = large ? send_large(conn, op, more) : send_small(conn, buf, len, more, op);
    if (XP_UNLIKELY(rc < 0)) return refuse(conn, rc);
    if (XP_UNLIKELY(conn->ctx->census)) xp_census_add(conn->ctx->census, len);
    if (op) {
        xp_op_commit(&conn->tx.ops, op);
        if (rc != XP_KEPT) xp_op_done(op);
    }
    return 0;
}

static __attribute__((noinline)) int send_alone(xp_conn *conn, const void *buf, size_t len) {
    const int rc = send_numbered(conn, XP_UNIT_MESSAGE, buf, (uint32_t)len, 1, NULL);
    return XP_UNLIKELY(rc < 0) ? refuse(conn, rc) : 0;
}

/* Whether a message needs none of the checks and records of send_any(). */
static inline bool plain(const xp_conn *conn, const void *buf, size_t len, const xp_mr *mr) {
    return len <= conn->eager_max && conn->state == XP_CONN_OPEN && buf && !mr &&
           !conn->ctx->census;
}

int xp_send(xp_conn *conn, const void *buf, size_t len, xp_mr *mr, unsigned flags, void *user) {
    /* One more message for an open pack: the case that sets the message rate. */
    if (flags == (XP_MORE | XP_COPY) && conn->tx.pack_count && plain(conn, buf, len, mr) &&
        pack_has_room(conn, len)) {
        pack_append(&conn->tx, buf, len);
        return 0;
    }
    /* A lone message: the case that sets the latency. */
    if (flags == XP_COPY && !conn->tx.pack_count && plain(conn, buf, len, mr)) {
        return send_alone(conn, buf, len);
    }
    return send_any(conn, buf, len, mr, flags, user);
}

static void send_due(xp_conn *conn) {
    xp_sender *const tx = &conn->tx;
    while (tx->due) {
        const xp_unit_kind kind = (xp_unit_kind)__builtin_ctz(tx->due);
        if (kind == XP_UNIT_HELLO ? xp_handshake_send(conn) : xp_send_control(conn, kind, "", 0)) {
            return;
        }
        tx->due &= tx->due - 1;
    }
    if (xp_conn_established(conn) && xp_credits_owed(conn)) {
        xp_send_control(conn, XP_UNIT_CREDIT, "", 0);
    }
}

void xp_send_attend(xp_conn *conn) {
    xp_sender *const tx = &conn->tx;
    if (flush_pack(conn) == 0 && conn->state == XP_CONN_DRAINING && !tx->fin_sent) {
        tx->fin_sent = send_numbered(conn, XP_UNIT_FIN, "", 0, 0, NULL) == 0;
    }
    if (xp_conn_alive(conn)) send_due(conn);
    if (conn->state == XP_CONN_ACCEPTED && !(tx->due & 1U << XP_UNIT_HELLO)) {
        conn->state = XP_CONN_OPEN;
        xp_emit(conn, &(xp_event){.type = XP_EVENT_CONNECTED});
    }
    /* A send that a handler has just had refused waits for the next wake. */
    const bool writable = tx->blocked && !tx->pack_count && has_credit(conn);
    if (tx->ops.first) xp_ops_complete(conn, &tx->ops, XP_EVENT_SENT);
    if (writable && conn->state == XP_CONN_OPEN) {
        tx->blocked = false;
        xp_emit(conn, &(xp_event){.type = XP_EVENT_WRITABLE});
    }
}
