/* Writing. A unit goes straight to the socket; only what that refuses is staged. Large payloads
 * are never copied: they are queued between the staged bytes, and all leave by one sendmsg(). */
#include <sys/uio.h>

#include "transports/tcp/tcp.h"

#define GATHER_MAX 64
#define JOIN_MAX 1024U /* up to here, copying behind the header is cheaper than a second iovec */

static bool idle(const tcp_conn *conn) {
    return !conn->first && conn->out.head == conn->out.tail;
}

static void set_full(tcp_conn *conn, bool full) {
    if (conn->full == full) return;
    conn->full = full;
    tcp_ctx_of(conn)->full_sockets += full ? 1 : UINT32_MAX;
    tcp_rewatch(conn);
}

/* The bytes that the socket took; 0 also if the connection is lost. */
static size_t write_some(tcp_conn *conn, struct iovec *parts, size_t count) {
    const int flags = MSG_NOSIGNAL | MSG_DONTWAIT;
    const struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    const ssize_t written = count == 1 ? syscall(SYS_sendto, conn->watch.fd, parts->iov_base,
                                                 parts->iov_len, flags, NULL, 0)
                                       : syscall(SYS_sendmsg, conn->watch.fd, &message, flags);
    tcp_ctx_of(conn)->writes++;
    conn->wrote = true;
    if (written >= 0) return (size_t)written;
    if (errno != EAGAIN && errno != EINTR) tcp_lost(conn, errno);
    return 0;
}

static bool make_room(tcp_conn *conn, size_t len) {
    const size_t size = tcp_ctx_of(conn)->buffer_size;
    if (conn->out.tail - conn->out.head + len > size) return false;
    if (conn->out.tail + len > size) tcp_buffer_compact(&conn->out);
    return true;
}

static void stage(tcp_conn *conn, const void *bytes, size_t len) {
    memcpy(conn->out.data + conn->out.tail, bytes, len);
    conn->out.tail += len;
    conn->staged_after += len;
}

static size_t gather(const tcp_conn *conn, struct iovec parts[GATHER_MAX], size_t *total) {
    uint8_t *staged = conn->out.data + conn->out.head;
    const tcp_op *op = conn->first;
    size_t count = 0;
    for (; op && count + 3 <= GATHER_MAX && *total < INT32_MAX / 2; op = op->next) {
        parts[count++] = (struct iovec){staged, op->staged_before};
        parts[count++] = (struct iovec){op->base.buf + op->written, op->base.len - op->written};
        staged += op->staged_before;
        *total += op->staged_before + op->base.len - op->written;
    }
    if (!op && conn->staged_after) {
        parts[count++] = (struct iovec){staged, conn->staged_after};
        *total += conn->staged_after;
    }
    return count;
}

static size_t take(size_t *from, size_t most) {
    const size_t taken = *from < most ? *from : most;
    *from -= taken;
    return taken;
}

static void advance(tcp_conn *conn, size_t written) {
    for (tcp_op *op = conn->first; op; op = conn->first) {
        const size_t staged = take(&written, op->staged_before);
        op->staged_before -= staged;
        conn->out.head += staged;
        op->written += take(&written, op->base.len - op->written);
        if (op->written < op->base.len) return;
        conn->first = op->next;
        xp_op_done(&op->base);
    }
    conn->staged_after -= written;
    conn->out.head += written;
    if (!conn->staged_after) conn->out.head = conn->out.tail = 0;
}

void tcp_flush(tcp_conn *conn) {
    xp_list_remove(&conn->deferred);
    if (conn->full) xp_conn_wake(&conn->base);
    for (bool room = true; room && !idle(conn);) {
        struct iovec parts[GATHER_MAX];
        size_t total = 0;
        const size_t count = gather(conn, parts, &total);
        const size_t written = write_some(conn, parts, count);
        advance(conn, written);
        room = written == total;
    }
    set_full(conn, !idle(conn));
}

static int send_behind(tcp_conn *conn, const uint8_t *head, const void *body, size_t len) {
    if (!make_room(conn, XP_HEADER_SIZE + len)) {
        if (!conn->full) tcp_flush(conn);
        if (!make_room(conn, XP_HEADER_SIZE + len)) return -EAGAIN;
    }
    stage(conn, head, XP_HEADER_SIZE);
    stage(conn, body, len);
    if (!conn->full) tcp_flush(conn);
    return 0;
}

int tcp_send(xp_conn *base, xp_header header, const void *body, xp_op *op) {
    (void)op;
    tcp_conn *const conn = (tcp_conn *)base;
    const size_t len = xp_header_len(header);
    uint8_t head[XP_HEADER_SIZE + JOIN_MAX];
    xp_store64(head, header);
    if (!idle(conn)) return send_behind(conn, head, body, len);
    struct iovec parts[] = {{head, XP_HEADER_SIZE + len}, {(void *)body, 0}};
    if (len <= JOIN_MAX) {
        xp_copy_small(head + XP_HEADER_SIZE, body, len);
    } else {
        memset(head, 0, TCP_LINE);
        /* The padding is a unit that says nothing. */
        xp_store64(head, xp_header_make(XP_UNIT_CREDIT, TCP_LINE - 2 * XP_HEADER_SIZE, 0, 0));
        xp_store64(head + TCP_LINE - XP_HEADER_SIZE, header);
        parts[0].iov_len = TCP_LINE;
        parts[1].iov_len = len;
    }
    size_t written = write_some(conn, parts, len <= JOIN_MAX ? 1 : 2);
    if (written == parts[0].iov_len + parts[1].iov_len) return 0;
    if (!xp_conn_alive(base)) return -EPIPE;
    for (size_t i = 0; i < 2; i++) {
        const size_t done = take(&written, parts[i].iov_len);
        stage(conn, (const uint8_t *)parts[i].iov_base + done, parts[i].iov_len - done);
    }
    set_full(conn, true);
    return 0;
}

int tcp_offer(xp_conn *base, xp_header header, xp_op *base_op, bool more) {
    tcp_conn *const conn = (tcp_conn *)base;
    tcp_op *const op = (tcp_op *)base_op;
    uint8_t offer[TCP_OFFER_SIZE] = {0};
    if (!make_room(conn, sizeof offer)) return -EAGAIN;
    xp_store64(offer, xp_header_with_len(header, sizeof offer - XP_HEADER_SIZE));
    xp_store64(offer + XP_HEADER_SIZE, base_op->len);
    stage(conn, offer, sizeof offer);
    op->next = NULL;
    op->written = 0;
    op->staged_before = conn->staged_after;
    conn->staged_after = 0;
    *(conn->first ? &conn->last->next : &conn->first) = op;
    conn->last = op;
    if (conn->full) return 0;
    if (more) {
        xp_list_join(&tcp_ctx_of(conn)->deferred, &conn->deferred);
    } else {
        tcp_flush(conn);
    }
    return 0;
}
