/* The receiving half of a connection: units become events, in order. Nothing in a unit is trusted.
 */
#include "core/internal.h"

/* Acknowledgements are cumulative, so one that was overtaken is merely old. */
static inline void take_ack(xp_conn *conn, uint16_t ack) {
    xp_sender *const tx = &conn->tx;
    if (ack == tx->acked || conn->ctx->self_paced) return;
    if ((uint16_t)(ack - tx->acked) > (uint16_t)(tx->seq - tx->acked)) return;
    tx->acked = ack;
    if (tx->blocked || tx->pack_count || conn->state == XP_CONN_DRAINING) xp_conn_wake(conn);
}

static void take_control(xp_conn *conn, xp_header header, const uint8_t *body) {
    const uint32_t kind = xp_header_kind(header);
    if (kind == XP_UNIT_HELLO) {
        xp_handshake_take(conn, body, xp_header_len(header));
    } else if (kind == XP_UNIT_PING) {
        xp_conn_owe(conn, XP_UNIT_PONG);
    } else if (kind == XP_UNIT_PONG) {
        conn->tx.pinged = false;
    } else if (kind == XP_UNIT_BYE && conn->tx.fin_sent) {
        if (conn->tx.byes < 2) conn->tx.byes++;
        xp_conn_wake(conn);
    } else if (kind != XP_UNIT_CREDIT) {
        xp_conn_violation(conn, "a unit of an unknown kind");
    }
}

static inline bool taking(const xp_conn *conn) {
    return xp_conn_established(conn) && !xp_conn_held(conn);
}

/* Offers may overlap each other; everything else waits for the payloads before it. */
static inline bool ready_for(const xp_conn *conn, xp_header header) {
    const uint32_t overlap = xp_header_kind(header) == XP_UNIT_OFFER ? conn->offers_max : 1;
    return taking(conn) && conn->rx.fetches < overlap;
}

static inline void lend(xp_conn *conn, const uint8_t *data, size_t len) {
    conn->ctx->totals.received++;
    xp_emit(conn, &(xp_event){.type = XP_EVENT_MESSAGE, .data = data, .len = len});
}

/* False if the application stopped taking messages before the end. */
static bool unpack(xp_conn *conn, const uint8_t *body, uint32_t size) {
    xp_ctx *const ctx = conn->ctx;
    xp_event event = {.type = XP_EVENT_MESSAGE, .conn = conn, .conn_user = conn->user};
    const uint8_t *at = body + conn->rx.cursor;
    const uint8_t *const end = body + size;
    while (at != end) {
        const size_t left = (size_t)(end - at);
        event.len = XP_LIKELY(left >= XP_PACK_PREFIX) ? xp_load32(at) : SIZE_MAX;
        if (XP_UNLIKELY(event.len > conn->eager_max || event.len > left - XP_PACK_PREFIX)) {
            xp_conn_violation(conn, "a packed message with a bad length");
            return true;
        }
        event.data = at + XP_PACK_PREFIX;
        at += XP_PACK_PREFIX + event.len;
        ctx->events++;
        ctx->totals.received++;
        ctx->handler(ctx->handler_arg, &event);
        if (XP_UNLIKELY(conn->rx.paused || !xp_conn_alive(conn))) break;
    }
    conn->rx.cursor = at == end ? 0 : (uint32_t)(at - body);
    return at == end;
}

static void take_offer(xp_conn *conn, const uint8_t *body, uint32_t size) {
    xp_receiver *const rx = &conn->rx;
    const uint64_t len = size >= sizeof len && size <= sizeof rx->offer ? xp_load64(body) : 0;
    if (len <= conn->eager_max || len > XP_MESSAGE_MAX) {
        xp_conn_violation(conn, "an offer with a bad length");
        return;
    }
    memcpy(rx->offer, body, size);
    rx->offer_size = size;
    rx->offered = true;
    xp_emit(conn, &(xp_event){.type = XP_EVENT_OFFER, .len = len, .offer = ++rx->offer_id});
}

static void take_fin(xp_conn *conn) {
    conn->rx.fin_seen = true;
    conn->state = XP_CONN_DRAINING;
    xp_conn_owe(conn, XP_UNIT_BYE);
}

/* Anything but a good lone message. Apart, so that such a message saves few registers. */
static __attribute__((noinline)) bool consume_other(xp_conn *conn, xp_header header,
                                                    const uint8_t *body) {
    const uint32_t kind = xp_header_kind(header);
    const uint32_t len = xp_header_len(header);
    if (XP_UNLIKELY(conn->rx.fin_seen)) {
        xp_conn_violation(conn, "a message after its last");
    } else if (kind == XP_UNIT_PACK) {
        return unpack(conn, body, len);
    } else if (kind == XP_UNIT_OFFER) {
        take_offer(conn, body, len);
    } else if (kind == XP_UNIT_FIN) {
        take_fin(conn);
    } else {
        xp_conn_violation(conn, "a unit of an unknown kind or a bad length");
    }
    return true;
}

/* Acts on the unit whose turn it is. False: part of it is left. */
static XP_INLINE bool consume(xp_conn *conn, xp_header header, const uint8_t *body) {
    const uint32_t len = xp_header_len(header);
    if (XP_LIKELY(xp_header_kind(header) == XP_UNIT_MESSAGE && len <= conn->eager_max &&
                  !conn->rx.fin_seen)) {
        lend(conn, body, len);
    } else if (!consume_other(conn, header, body)) {
        return false;
    }
    conn->rx.consumed++;
    if (xp_credits_owed(conn)) xp_conn_wake(conn);
    return true;
}

void xp_receive_attend(xp_conn *conn) {
    xp_receiver *const rx = &conn->rx;
    if (rx->ops.first) xp_ops_complete(conn, &rx->ops, XP_EVENT_RECEIVED);
    while (xp_conn_has_backlog(conn)) {
        xp_held_unit *const unit = XP_CONTAINER(rx->backlog.next, xp_held_unit, node);
        if (!ready_for(conn, unit->header) || !consume(conn, unit->header, unit->body)) return;
        xp_backlog_drop(conn->ctx, unit);
    }
}

static inline bool consume_in_place(xp_conn *conn, xp_header header, const uint8_t *body) {
    xp_receiver *const rx = &conn->rx;
    if (xp_header_seq(header) != rx->consumed || !xp_list_empty(&rx->backlog) ||
        !ready_for(conn, header) || !consume(conn, header, body)) {
        return false;
    }
    rx->arrived++;
    return true;
}

void xp_receive_unit(xp_conn *conn, xp_header header, const uint8_t *body) {
    if (XP_UNLIKELY(!xp_conn_established(conn))) {
        if (conn->passive && xp_header_kind(header) != XP_UNIT_HELLO) {
            xp_conn_violation(conn, "a unit before it was accepted");
        }
        if (!xp_conn_alive(conn)) return;
    }
    conn->rx.heard = true;
    take_ack(conn, xp_header_ack(header));
    if (XP_UNLIKELY(xp_header_kind(header) > XP_UNIT_FIN)) {
        take_control(conn, header, body);
        return;
    }
    if (conn->rx.fetches) xp_receive_attend(conn);
    if (XP_LIKELY(consume_in_place(conn, header, body)) || !xp_conn_alive(conn)) return;
    if (xp_header_len(header) > conn->unit_max) {
        xp_conn_violation(conn, "a unit that is too long");
        return;
    }
    xp_backlog_add(conn, header, body);
    xp_receive_attend(conn);
}

int xp_recv(xp_conn *conn, uint64_t offer, void *buf, size_t cap, xp_mr *mr, void *user) {
    xp_receiver *const rx = &conn->rx;
    xp_error *const why = &conn->ctx->error;
    if (!xp_conn_alive(conn))
        return xp_error_set(why, -EPIPE, "cannot receive: %s", conn->cause.text);
    if (!rx->offered || offer != rx->offer_id) {
        return xp_error_set(why, -EINVAL, "that offer is not waiting on this connection");
    }
    const size_t len = xp_load64(rx->offer);
    if (cap < len) {
        return xp_error_set(why, -EMSGSIZE, "a buffer of %zu bytes cannot take a message of %zu",
                            cap, len);
    }
    if (xp_op_check(conn, buf, len, mr)) return -EINVAL;
    xp_op *const op = xp_op_prepare(conn, buf, len, mr, user);
    if (!op) return -ENOMEM;
    const int rc = conn->ctx->transport->fetch(conn, op, rx->offer + sizeof(uint64_t),
                                               rx->offer_size - sizeof(uint64_t));
    /* A lost connection ends the operation by its event, as it would a moment later. */
    if (rc < 0 && xp_conn_alive(conn)) return rc;
    xp_op_commit(&rx->ops, op);
    rx->fetches++;
    rx->offered = false;
    if (!xp_list_empty(&rx->backlog)) xp_conn_wake(conn);
    return 0;
}

void xp_pause(xp_conn *conn) {
    conn->rx.paused = true;
}

void xp_resume(xp_conn *conn) {
    conn->rx.paused = false;
    xp_conn_wake(conn);
}
