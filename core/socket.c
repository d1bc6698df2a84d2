#include "core/socket.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define ACCEPTS_PER_EVENT 64

static const int on = 1;

int xp_descriptors_check(int count, const char *action, xp_error *why) {
    int spare[32];
    int opened = 0;
    while (opened < count && (spare[opened] = eventfd(0, EFD_CLOEXEC)) >= 0) opened++;
    const int rc = opened < count ? xp_error_errno(why, "cannot %s", action) : 0;
    while (opened) close(spare[--opened]);
    return rc;
}

int xp_socket_open(const xp_address *address) {
    const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd >= 0) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

int xp_socket_error(int fd) {
    int code = 0;
    socklen_t size = sizeof code;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &size) ? errno : code;
}

int xp_socket_connect(xp_conn *conn, xp_watch *watch) {
    if (watch->fd < 0) return xp_error_errno(&conn->ctx->error, "cannot open a socket");
    if (connect(watch->fd, &conn->peer.any, xp_address_size(&conn->peer)) && errno != EINPROGRESS) {
        return XP_CONN_FAIL_ERRNO(conn, "cannot connect");
    }
    return xp_watch_set(conn->ctx, watch, EPOLLOUT);
}

/* close() alone would tell the peer nothing while a child of fork() holds the socket too. */
void xp_socket_close(xp_ctx *ctx, xp_watch *watch) {
    if (watch->fd < 0) return;
    xp_watch_set(ctx, watch, 0);
    shutdown(watch->fd, SHUT_RDWR);
    close(watch->fd);
    watch->fd = -1;
}

/* Callers that have not greeted us must not keep out those that would. They have had the listener's
 * rest in which to. */
static void drop_strangers(xp_ctx *ctx) {
    XP_LIST_EACH(node, &ctx->conns) {
        xp_conn *const conn = XP_CONTAINER(node, xp_conn, node);
        if (conn->passive && !conn->known)
            XP_CONN_FAIL(conn, -EMFILE, "silent while descriptors ran out");
    }
}

static void on_listener(xp_watch *watch, uint32_t events) {
    (void)events;
    xp_listener *const listener = XP_CONTAINER(watch, xp_listener, watch);
    for (int i = 0; i < ACCEPTS_PER_EVENT; i++) {
        xp_address peer = {0};
        socklen_t size = sizeof peer;
        const int fd = accept4(watch->fd, &peer.any, &size, SOCKET_FLAGS);
        if (fd < 0) {
            if (errno == EAGAIN || errno == ECONNABORTED) return;
            /* The peer stays queued and the listener readable, so rest rather than spin. */
            xp_error_errno(&listener->ctx->error, "cannot accept a connection");
            if (listener->starved) drop_strangers(listener->ctx);
            listener->starved = true;
            xp_watch_set(listener->ctx, watch, 0);
            listener->rest_until_ns = xp_clock_ns(CLOCK_MONOTONIC) + XP_LISTENER_REST;
            return;
        }
        listener->starved = false;
        xp_conn *const conn = xp_conn_incoming(listener->ctx, &peer);
        if (conn) {
            listener->arrived(conn, fd);
        } else {
            close(fd);
        }
    }
}

int xp_listener_open(xp_listener *listener, xp_ctx *ctx, int fd, xp_address *address) {
    if (fd < 0) return xp_error_errno(&ctx->error, "cannot open a socket");
    char text[XP_ADDRESS_MAX];
    xp_address_format(address, text);
    socklen_t size = xp_address_size(address);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    listener->ctx = ctx;
    listener->watch = (xp_watch){fd, 0, on_listener};
    const int rc = bind(fd, &address->any, size) || listen(fd, SOMAXCONN) ||
                           getsockname(fd, &address->any, &size)
                       ? xp_error_errno(&ctx->error, "cannot listen on %s", text)
                       : xp_watch_set(ctx, &listener->watch, EPOLLIN);
    if (rc) xp_listener_close(listener);
    return rc;
}

void xp_listener_resume(xp_listener *listener) {
    if (xp_clock_ns(CLOCK_MONOTONIC) >= listener->rest_until_ns &&
        xp_watch_set(listener->ctx, &listener->watch, EPOLLIN) == 0) {
        listener->rest_until_ns = 0;
    }
}

void xp_listener_close(xp_listener *listener) {
    if (listener->ctx) xp_socket_close(listener->ctx, &listener->watch);
}
