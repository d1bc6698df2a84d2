/* The listener and each connection's control socket. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>

#include "transports/ucx/parcel.h"

static const char magic[8] = {'x', 'p', 'o', 'r', 't', 'U', 'C', '1'};

bool ucx_control_is_open(const ucx_conn *conn) {
    struct pollfd ended = {.fd = conn->control.fd, .events = POLLRDHUP};
    return conn->control.fd >= 0 && poll(&ended, 1, 0) <= 0;
}

/* A side sends only a few records, or one for each deadline check, so the socket has room. */
int ucx_control_send(ucx_conn *conn, ucx_record_kind kind, ucx_record *record) {
    memcpy(record->magic, magic, sizeof magic);
    record->kind = htole32(kind);
    if (send(conn->control.fd, record, sizeof *record, MSG_NOSIGNAL) == (ssize_t)sizeof *record)
        return 0;
    return xp_conn_lost(&conn->base);
}

/* What the peer sent before it left is delivered first. Its DONE counts as leaving, since it then
 * only lingers for ours, and core may be waiting for a last BYE that will not come. */
static void on_hang_up(ucx_conn *conn) {
    (void)xp_watch_set(conn->base.ctx, &conn->control, 0);
    conn->peer_done = true;
    for (int round = 0; conn->ep != NULL && round < UCX_DRAIN_ROUNDS_MAX; round++)
        if (!ucx_worker_progress(conn->worker)) break;
    xp_conn_lost(&conn->base);
}

/* UCX does not tell how far a transfer has come. A live peer and a busy worker stand for that. */
static void on_busy(ucx_conn *conn) {
    if (conn->phase != UCX_PHASE_OPEN) return;
    conn->base.rx.heard |= conn->worker->turns != conn->worker_turns;
    conn->worker_turns = conn->worker->turns;
}

static void on_readable(xp_watch *watch, uint32_t events) {
    (void)events;
    ucx_conn *conn = XP_CONTAINER(watch, ucx_conn, control);
    ucx_record *record = &conn->record;
    ucx_ctx_of(conn->base.ctx)->stirred = true;
    const ssize_t got =
        recv(watch->fd, (char *)record + conn->record_len, sizeof *record - conn->record_len, 0);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR)) on_hang_up(conn);
        return;
    }
    conn->record_len += (size_t)got;
    if (memcmp(record, magic, conn->record_len < sizeof magic ? conn->record_len : sizeof magic) !=
        0)
        XP_CONN_FAIL(&conn->base, -EPROTO, "the peer is not this version's ucx backend");
    if (conn->record_len < sizeof *record) return;
    conn->record_len = 0;
    if (le32toh(record->kind) == UCX_RECORD_DONE)
        on_hang_up(conn);
    else if (le32toh(record->kind) == UCX_RECORD_BUSY)
        on_busy(conn);
    else if (xp_conn_alive(&conn->base))
        ucx_setup_hear(conn, record);
}

static int establish(ucx_conn *conn) {
    socklen_t size = sizeof conn->base.local;
    socklen_t peer_size = sizeof conn->base.peer;
    /* The kernel takes a wildcard address to mean this host, and UCX does not. */
    if (getsockname(conn->control.fd, &conn->base.local.any, &size) != 0 ||
        getpeername(conn->control.fd, &conn->base.peer.any, &peer_size) != 0)
        return XP_CONN_FAIL_ERRNO(&conn->base, "cannot set up the connection");
    conn->phase = UCX_PHASE_CALLING;
    conn->control.ready = on_readable;
    xp_ctx *ctx = conn->base.ctx;
    if (xp_watch_set(ctx, &conn->control, EPOLLIN) == 0) return 0;
    return xp_conn_fail(&conn->base, &ctx->error);
}

static void on_connected(xp_watch *watch, uint32_t events) {
    (void)events;
    ucx_conn *conn = XP_CONTAINER(watch, ucx_conn, control);
    errno = xp_socket_error(watch->fd);
    if (errno != 0)
        XP_CONN_FAIL_ERRNO(&conn->base, "cannot connect");
    else if (xp_conn_alive(&conn->base) && establish(conn) == 0)
        ucx_setup_call(conn);
}

static ucx_conn *adopt(xp_conn *base, int fd) {
    ucx_conn *conn = ucx_conn_of(base);
    conn->control = (xp_watch){.fd = fd, .ready = on_connected};
    xp_list_init(&conn->parcels);
    xp_list_init(&conn->offers);
    xp_list_init(&conn->changing);
    return conn;
}

int ucx_connect(xp_conn *base) {
    return xp_socket_connect(base, &adopt(base, xp_socket_open(&base->peer))->control);
}

static void on_arrival(xp_conn *base, int fd) {
    establish(adopt(base, fd));
}

int ucx_listen(xp_ctx *ctx, xp_address *address) {
    xp_listener *listener = &ucx_ctx_of(ctx)->listener;
    listener->arrived = on_arrival;
    return xp_listener_open(listener, ctx, xp_socket_open(address), address);
}
