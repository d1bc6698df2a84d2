/* The listener and each connection's control socket. */
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "core/clock.h"
#include "transports/ucx/backend.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define ACCEPTS_PER_EVENT 64
#define DRAIN_ROUNDS_MAX 1024
#define LISTENER_REST_NS (100 * XP_MILLISECOND)

static const char magic[8] = {'x', 'p', 'o', 'r', 't', 'U', 'C', '1'};

/* An accepted socket inherits the options of its listener. */
static int open_socket(const xp_address *address) {
    const int on = 1;
    const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd < 0) return fd;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    return fd;
}

void ucx_control_close(xp_ctx *ctx, xp_watch *watch) {
    (void)xp_watch_set(ctx, watch, 0);
    if (watch->fd >= 0) close(watch->fd);
    watch->fd = -1;
}

bool ucx_control_is_open(const ucx_conn *conn) {
    struct pollfd ended = {.fd = conn->control.fd, .events = POLLRDHUP};
    return conn->control.fd >= 0 && poll(&ended, 1, 0) <= 0;
}

/* A side sends only a few records, so the socket always has room. */
int ucx_control_send(ucx_conn *conn, ucx_record_kind kind, ucx_record *record) {
    memcpy(record->magic, magic, sizeof magic);
    record->kind = htole32(kind);
    if (send(conn->control.fd, record, sizeof *record, MSG_NOSIGNAL) == (ssize_t)sizeof *record)
        return 0;
    return ucx_conn_lost(conn);
}

/* What the peer sent before it left is delivered first. */
static void on_hang_up(ucx_conn *conn) {
    (void)xp_watch_set(conn->base.ctx, &conn->control, 0);
    conn->peer_done = true;
    for (int round = 0; conn->ep != NULL && round < DRAIN_ROUNDS_MAX; round++)
        if (ucp_worker_progress(conn->worker->handle) == 0) break;
    ucx_conn_lost(conn);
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
        conn->peer_done = true;
    else if (xp_conn_alive(&conn->base))
        ucx_setup_hear(conn, record);
}

static int watch_for(ucx_conn *conn, uint32_t events) {
    xp_ctx *ctx = conn->base.ctx;
    if (xp_watch_set(ctx, &conn->control, events) == 0) return 0;
    return xp_conn_fail(&conn->base, &ctx->error);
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
    return watch_for(conn, EPOLLIN);
}

static void on_connected(xp_watch *watch, uint32_t events) {
    (void)events;
    ucx_conn *conn = XP_CONTAINER(watch, ucx_conn, control);
    int code = 0;
    socklen_t size = sizeof code;
    if (getsockopt(watch->fd, SOL_SOCKET, SO_ERROR, &code, &size) == 0) errno = code;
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
    ucx_conn *conn = adopt(base, open_socket(&base->peer));
    if (conn->control.fd < 0) return xp_error_errno(&base->ctx->error, "cannot open a socket");
    if (connect(conn->control.fd, &base->peer.any, xp_address_size(&base->peer)) != 0 &&
        errno != EINPROGRESS)
        return XP_CONN_FAIL_ERRNO(base, "cannot connect");
    return watch_for(conn, EPOLLOUT);
}

/* Out of descriptors, the listener stays readable; watching it would be a busy loop. */
static void rest(ucx_ctx *ucx) {
    xp_error_errno(&ucx->base.error, "cannot accept a connection");
    (void)xp_watch_set(&ucx->base, &ucx->listener, 0);
    ucx->listen_again_ns = xp_clock_ns(CLOCK_MONOTONIC) + LISTENER_REST_NS;
}

void ucx_listener_resume(ucx_ctx *ucx) {
    if (xp_clock_ns(CLOCK_MONOTONIC) >= ucx->listen_again_ns &&
        xp_watch_set(&ucx->base, &ucx->listener, EPOLLIN) == 0)
        ucx->listen_again_ns = 0;
}

static void on_listener(xp_watch *watch, uint32_t events) {
    (void)events;
    ucx_ctx *ucx = XP_CONTAINER(watch, ucx_ctx, listener);
    for (int i = 0; i < ACCEPTS_PER_EVENT; i++) {
        xp_address peer = {0};
        socklen_t size = sizeof peer;
        const int fd = accept4(watch->fd, &peer.any, &size, SOCKET_FLAGS);
        if (fd < 0) {
            if (errno != EAGAIN && errno != ECONNABORTED) rest(ucx);
            return;
        }
        xp_conn *base = xp_conn_incoming(&ucx->base, &peer);
        if (base != NULL)
            establish(adopt(base, fd));
        else
            close(fd);
    }
}

int ucx_listen(xp_ctx *ctx, xp_address *address) {
    xp_watch *listener = &ucx_ctx_of(ctx)->listener;
    char text[XP_ADDRESS_MAX];
    xp_address_format(address, text);
    socklen_t size = xp_address_size(address);
    *listener = (xp_watch){.fd = open_socket(address), .ready = on_listener};
    const bool bound = listener->fd >= 0 && bind(listener->fd, &address->any, size) == 0 &&
                       listen(listener->fd, SOMAXCONN) == 0 &&
                       getsockname(listener->fd, &address->any, &size) == 0;
    const int result = bound ? xp_watch_set(ctx, listener, EPOLLIN)
                             : xp_error_errno(&ctx->error, "cannot listen on %s", text);
    if (result != 0) ucx_control_close(ctx, listener);
    return result;
}
