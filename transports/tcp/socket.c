/* Sockets: listening, connecting, watching and closing. */
#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "transports/tcp/tcp.h"

static void set_option(int fd, int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof value);
}

/* Before the connection is made, since the pacing that BBR starts can outlast it. */
static bool choose_congestion(int fd, uint64_t choice, const xp_address *address) {
    if (choice == XP_AUTO)
        choice = xp_address_is_loopback(address) ? TCP_CONGESTION_RENO : TCP_CONGESTION_SYSTEM;
    const char *const name = tcp_congestion_names[choice];
    return choice == TCP_CONGESTION_SYSTEM ||
           setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, (socklen_t)strlen(name)) == 0;
}

static int open_socket(const xp_ctx *ctx, const xp_address *address) {
    const tcp_settings *const settings = (const tcp_settings *)ctx->spec.own;
    const int fd = xp_socket_open(address);
    if (fd < 0) return fd;
    (void)choose_congestion(fd, settings->congestion, address); /* tcp_open() has tried it */
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    if (settings->socket_buffer != XP_AUTO) {
        set_option(fd, SOL_SOCKET, SO_SNDBUF, (int)settings->socket_buffer);
        set_option(fd, SOL_SOCKET, SO_RCVBUF, (int)settings->socket_buffer);
    }
    return fd;
}

int tcp_check_congestion(xp_ctx *ctx) {
    const uint64_t choice = ((const tcp_settings *)ctx->spec.own)->congestion;
    const xp_address any = {.any.sa_family = AF_INET};
    if (choice == XP_AUTO) return 0;
    const int fd = xp_socket_open(&any);
    const bool allowed = fd >= 0 && choose_congestion(fd, choice, &any);
    const int rc =
        allowed ? 0
                : xp_error_errno(
                      &ctx->error,
                      "cannot use congestion=%s (see net.ipv4.tcp_allowed_congestion_control)",
                      tcp_congestion_names[choice]);
    if (fd >= 0) close(fd);
    return rc;
}

int tcp_lost(tcp_conn *conn, int code) {
    if (code == 0 || code == EPIPE || code == ECONNRESET) return xp_conn_lost(&conn->base);
    errno = code;
    return XP_CONN_FAIL_ERRNO(&conn->base, "the connection broke");
}

void tcp_rewatch(tcp_conn *conn) {
    uint32_t events = conn->full ? EPOLLOUT : 0;
    if (!xp_list_empty(&conn->parked)) {
        events |= EPOLLRDHUP;
    } else if (conn != tcp_ctx_of(conn)->hot) {
        events |= EPOLLIN;
    }
    if (xp_watch_set(conn->base.ctx, &conn->watch, events)) {
        xp_conn_fail(&conn->base, &conn->base.ctx->error);
    }
}

static void on_socket(xp_watch *watch, uint32_t events) {
    tcp_conn *const conn = XP_CONTAINER(watch, tcp_conn, watch);
    const uint32_t ended = events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR);
    if (!xp_list_empty(&conn->parked)) {
        if (ended && !tcp_wants_bytes(conn)) tcp_lost(conn, xp_socket_error(conn->watch.fd));
    } else if ((events & EPOLLIN || ended) && tcp_read(conn)) {
        tcp_note_traffic(conn);
    }
    if (events & EPOLLOUT && xp_conn_alive(&conn->base)) {
        conn->base.rx.heard = true; /* room in the socket means that the peer took bytes */
        tcp_flush(conn);
    }
}

static void establish(tcp_conn *conn) {
    socklen_t size = sizeof conn->base.local;
    /* Untouched pages cost nothing, and small messages stay at the start of each buffer. */
    conn->in.data = aligned_alloc(TCP_PAGE, tcp_ctx_of(conn)->buffer_size);
    conn->out.data = malloc(tcp_ctx_of(conn)->buffer_size);
    if (!conn->in.data || !conn->out.data ||
        getsockname(conn->watch.fd, &conn->base.local.any, &size)) {
        XP_CONN_FAIL_ERRNO(&conn->base, "cannot set up the connection");
        return;
    }
    conn->watch.ready = on_socket;
    tcp_rewatch(conn);
    xp_conn_ready(&conn->base);
}

static void on_connected(xp_watch *watch, uint32_t events) {
    (void)events;
    tcp_conn *const conn = XP_CONTAINER(watch, tcp_conn, watch);
    errno = xp_socket_error(conn->watch.fd);
    if (errno) {
        XP_CONN_FAIL_ERRNO(&conn->base, "cannot connect");
    } else {
        establish(conn);
    }
}

static tcp_conn *adopt(xp_conn *base, int fd) {
    tcp_conn *const conn = (tcp_conn *)base;
    conn->watch = (xp_watch){fd, 0, on_connected};
    xp_list_init(&conn->parked);
    xp_list_init(&conn->deferred);
    tcp_ctx_of(conn)->sockets++;
    return conn;
}

int tcp_connect(xp_conn *base) {
    tcp_conn *const conn = adopt(base, open_socket(base->ctx, &base->peer));
    return xp_socket_connect(base, &conn->watch);
}

static void on_arrival(xp_conn *conn, int fd) {
    establish(adopt(conn, fd));
}

int tcp_listen(xp_ctx *base, xp_address *address) {
    tcp_ctx *const ctx = (tcp_ctx *)base;
    ctx->listener.arrived = on_arrival;
    return xp_listener_open(&ctx->listener, base, open_socket(base, address), address);
}

/* A FIN would wait unseen behind bytes that the peer is not reading. xp_close() lets those that
 * the kernel has taken go on, as the end of a process does. */
static void reset_if_stuck(const tcp_conn *conn) {
    const bool aborted = conn->base.cause.code && !conn->base.ctx->closing;
    int unsent = 0;
    if (aborted) ioctl(conn->watch.fd, SIOCOUTQNSD, &unsent);
    if (!conn->full && !unsent) return;
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    (void)connect(conn->watch.fd, &nowhere, sizeof nowhere);
}

void tcp_disconnect(xp_conn *base) {
    tcp_conn *const conn = (tcp_conn *)base;
    tcp_ctx *const ctx = tcp_ctx_of(conn);
    if (ctx->hot == conn) ctx->hot = NULL;
    if (ctx->last_read == conn) ctx->last_read = NULL;
    ctx->sockets--;
    ctx->full_sockets -= conn->full;
    xp_list_remove(&conn->parked);
    xp_list_remove(&conn->deferred);
    if (conn->watch.fd >= 0) {
        tcp_discard_peeked(conn);
        reset_if_stuck(conn);
    }
    xp_socket_close(base->ctx, &conn->watch);
    free(conn->in.data);
    free(conn->out.data);
    xp_conn_released(base);
}

/* A live peer's answers pile up in the socket, but only while that has room. The kernel may close
 * the window once half of the buffer is used. */
bool tcp_silent(xp_conn *base) {
    tcp_conn *const conn = (tcp_conn *)base;
    const int before = conn->unread;
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    ioctl(conn->watch.fd, FIONREAD, &conn->unread);
    getsockopt(conn->watch.fd, SOL_SOCKET, SO_MEMINFO, memory, &(socklen_t){sizeof memory});
    return conn->unread == before && memory[SK_MEMINFO_RMEM_ALLOC] < memory[SK_MEMINFO_RCVBUF] / 4;
}

int tcp_describe(xp_conn *base, xp_conn_info *out) {
    const tcp_conn *const conn = (tcp_conn *)base;
    struct tcp_info info = {0};
    char congestion[16] = "";
    socklen_t size = sizeof info;
    getsockopt(conn->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    size = sizeof congestion - 1;
    getsockopt(conn->watch.fd, IPPROTO_TCP, TCP_CONGESTION, congestion, &size);
    out->wire = XP_WIRE_TCP;
    out->mtu = info.tcpi_pmtu;
    xp_address_route(&base->local, &base->peer, out->device);
    snprintf(out->detail, sizeof out->detail, "%s", congestion);
    return 0;
}
