/* Non-blocking TCP sockets, for the backends that use them. */
#ifndef XPORT_CORE_SOCKET_H
#define XPORT_CORE_SOCKET_H

#include "core/clock.h"
#include "core/transport.h"

#define XP_LISTENER_REST (100 * XP_MILLISECOND)

/* All zero until it listens. */
typedef struct xp_listener {
    xp_ctx *ctx;
    xp_watch watch;
    void (*arrived)(xp_conn *conn, int fd); /* takes `fd` */
    uint64_t rest_until_ns; /* not 0: out of descriptors, so xp_listener_resume() is due */
    bool starved;           /* the latest accept found no descriptor */
} xp_listener;

/* Whether `count` (at most 32) more descriptors could be opened now; if not, "cannot `action`". */
int xp_descriptors_check(int count, const char *action, xp_error *why);

/* With Nagle's delay off. An accepted socket inherits the options of its listener. */
int xp_socket_open(const xp_address *address);

/* The socket's pending errno, or 0. */
int xp_socket_error(int fd);

/* Starts to connect watch->fd, which may be a failed xp_socket_open(), to conn->peer. */
int xp_socket_connect(xp_conn *conn, xp_watch *watch);

void xp_socket_close(xp_ctx *ctx, xp_watch *watch);

/* Takes `fd`, which may be a failed xp_socket_open(), and writes the bound address back. */
int xp_listener_open(xp_listener *listener, xp_ctx *ctx, int fd, xp_address *address);
void xp_listener_resume(xp_listener *listener);
void xp_listener_close(xp_listener *listener);

#endif
