/* Reading. One call takes many small units; a large payload goes straight to its buffer. */
#include <sys/param.h>
#include <sys/uio.h>

#include "transports/tcp/tcp.h"

/* From this size on, one more system call costs less than copying what was read ahead. */
#define LARGE (32U << 10)
#define PEEK_MAX 2048U
/* We read further ahead only for a peer that has filled a read with units, so that a first large
 * payload is not copied, and no buffer is touched in vain. */
#define READ_AHEAD_MIN (16U << 10)
#define READS_PER_TURN 4
#define GREETING_MAX 256U

/* No credits bound what core keeps aside, so nothing is added to it. A pause does not hold up the
 * peer's greeting. */
bool tcp_wants_bytes(const tcp_conn *conn) {
    const xp_conn *const base = &conn->base;
    const bool behind = conn->payload_next || xp_conn_held(base) || xp_conn_has_backlog(base);
    return conn->filling || !behind || base->state <= XP_CONN_GREETING;
}

int tcp_fetch(xp_conn *base, xp_op *op, const uint8_t *ticket, size_t ticket_len) {
    (void)ticket;
    (void)ticket_len;
    tcp_conn *const conn = (tcp_conn *)base;
    conn->filling = op;
    conn->filled = 0;
    return 0;
}

/* Moves what was read ahead into the payload. False while more is needed. */
static bool finish_payload(tcp_conn *conn) {
    xp_op *const op = conn->filling;
    const size_t waiting = conn->in.tail - conn->in.head;
    const size_t len = waiting < op->len - conn->filled ? waiting : op->len - conn->filled;
    memcpy(op->buf + conn->filled, conn->in.data + conn->in.head, len);
    conn->in.head += len;
    conn->filled += len;
    if (conn->filled < op->len) return false;
    conn->filling = NULL;
    conn->payload_next = false;
    conn->after_large = op->len >= LARGE;
    xp_op_done(op);
    return true;
}

/* Catches a stray client by its first bytes, and any unit that could not fit the buffer. */
static bool plausible(const tcp_conn *conn, xp_header header) {
    if (conn->base.state > XP_CONN_GREETING) {
        return xp_header_len(header) <= conn->base.unit_max &&
               (xp_header_kind(header) > XP_UNIT_FIN ||
                xp_header_seq(header) == conn->base.rx.arrived);
    }
    return xp_header_kind(header) == XP_UNIT_HELLO && xp_header_len(header) <= GREETING_MAX;
}

/* False if the next unit is not whole yet. */
static bool deliver_unit(tcp_conn *conn) {
    const size_t waiting = conn->in.tail - conn->in.head;
    if (waiting < XP_HEADER_SIZE) return false;
    const uint8_t *const unit = conn->in.data + conn->in.head;
    const xp_header header = xp_load64(unit);
    if (!plausible(conn, header)) {
        XP_CONN_FAIL(&conn->base, -EPROTO, "the peer does not speak xport's protocol over tcp");
        return false;
    }
    conn->after_large = false;
    conn->unit_bytes_max = MAX(conn->unit_bytes_max, MAX(conn->in.head, xp_header_len(header)));
    if (waiting - XP_HEADER_SIZE < xp_header_len(header)) return false;
    conn->in.head += XP_HEADER_SIZE + xp_header_len(header);
    conn->payload_next = xp_header_kind(header) == XP_UNIT_OFFER;
    const bool padded = conn->payload_next && xp_header_len(header) > sizeof(uint64_t);
    xp_conn_deliver(&conn->base, padded ? xp_header_with_len(header, sizeof(uint64_t)) : header,
                    unit + XP_HEADER_SIZE);
    return true;
}

/* Acts on what is buffered. True if the connection then wants more. */
static bool parse(tcp_conn *conn) {
    while (xp_conn_alive(&conn->base)) {
        if (!tcp_wants_bytes(conn)) {
            xp_list_join(&tcp_ctx_of(conn)->parked, &conn->parked);
            tcp_rewatch(conn);
            return false;
        }
        if (!(conn->filling ? finish_payload(conn) : deliver_unit(conn))) break;
    }
    return xp_conn_alive(&conn->base);
}

void tcp_discard_peeked(tcp_conn *conn) {
    if (!conn->peeked) return;
    syscall(SYS_recvfrom, conn->watch.fd, conn->in.data, conn->peeked, MSG_TRUNC, NULL, NULL);
    conn->peeked = 0;
}

/* In a spinning exchange of small messages we only peek, so that the kernel frees its copy while
 * our answer travels rather than before it leaves. */
static bool peeks(const tcp_conn *conn) {
    return conn == tcp_ctx_of(conn)->hot && conn->wrote && conn->last_read <= PEEK_MAX &&
           !conn->filling;
}

/* False if the socket had nothing. */
static bool read_some(tcp_conn *conn) {
    tcp_ctx *const ctx = tcp_ctx_of(conn);
    tcp_buffer *const in = &conn->in;
    const int flags = peeks(conn) ? MSG_PEEK : 0;
    tcp_discard_peeked(conn);
    if (in->head == in->tail || in->head > ctx->buffer_size / 2) tcp_buffer_compact(in);
    const xp_op *const op = conn->filling;
    const size_t payload = op ? op->len - conn->filled : 0;
    const bool header_only = op ? op->len >= LARGE : conn->after_large;
    const size_t room = MIN(ctx->buffer_size - in->tail, READ_AHEAD_MIN + 4 * conn->unit_bytes_max);
    struct iovec parts[] = {{op ? op->buf + conn->filled : NULL, payload},
                            {in->data + in->tail, header_only ? TCP_OFFER_SIZE : room}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    const ssize_t got = op ? syscall(SYS_recvmsg, conn->watch.fd, &message, 0)
                           : syscall(SYS_recvfrom, conn->watch.fd, parts[1].iov_base,
                                     parts[1].iov_len, flags, NULL, NULL);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR)) tcp_lost(conn, got ? errno : 0);
        return false;
    }
    const size_t into_payload = (size_t)got < payload ? (size_t)got : payload;
    conn->peeked = flags ? (size_t)got : 0;
    conn->last_read = (size_t)got;
    conn->wrote = false;
    conn->filled += into_payload;
    in->tail += (size_t)got - into_payload;
    conn->base.rx.heard = true;
    ctx->reads++;
    return true;
}

/* True if bytes arrived. It reads again only to finish a unit, so that peers take turns. */
bool tcp_read(tcp_conn *conn) {
    int reads = 0;
    bool wanted = parse(conn);
    while (wanted && reads < READS_PER_TURN && read_some(conn)) {
        reads++;
        wanted = parse(conn) && (conn->filling || conn->in.head != conn->in.tail);
    }
    return reads > 0;
}
