/* The contract between core and a backend.
 *
 * Core owns the handshake, packing, order, credits, deadlines and every event. A backend carries
 * units (core/unit.h) reliably, in any order, and moves the payloads of large messages. It embeds
 * xp_ctx, xp_conn, xp_op and xp_mr first in its own structs; core allocates those, zeroed. */
#ifndef XPORT_CORE_TRANSPORT_H
#define XPORT_CORE_TRANSPORT_H

#include <errno.h>

#include "core/address.h"
#include "core/error.h"
#include "core/state.h"
#include "core/unit.h"

/* A plugin exports one `const xp_transport` under this name, and links to no part of libxport. */
#define XP_PLUGIN_SYMBOL "xp_plugin"
#define XP_PLUGIN_EXPORT __attribute__((visibility("default")))
#define XP_PLUGIN_ABI (XP_VERSION "/1")

/* From send(): the backend keeps the body until it calls xp_op_done(). */
#define XP_KEPT 1

/* A slot that fails sets ctx->error and returns its code, or, on a connection's data path, calls
 * xp_conn_fail() and returns any negative errno. -EAGAIN means that nothing was taken; the backend
 * then calls xp_conn_wake() when it has room. */
typedef struct xp_transport {
    const char *abi;
    size_t ctx_size, conn_size, op_size, mr_size;

    /* Reads ctx->spec, and settles ctx->unit_max and ctx->self_paced. */
    int (*open)(xp_ctx *ctx);
    /* Called once every connection and registration is gone; also after a failed open(). */
    void (*close)(xp_ctx *ctx);
    /* Writes the bound address back. Each peer that arrives is an xp_conn_incoming(). */
    int (*listen)(xp_ctx *ctx, xp_address *address);
    /* Starts to reach conn->peer; xp_conn_ready() or xp_conn_fail() follows. If it fails at once,
     * disconnect() is still called. */
    int (*connect)(xp_conn *conn);
    /* Tears down, flushing nothing: core has drained first if that was wanted. It is never called
     * from inside another slot. The backend calls xp_conn_released(), now or within a bounded time
     * from progress(), once it will touch neither `conn` nor any buffer of its operations. Core
     * then ends the operations that are left. */
    void (*disconnect)(xp_conn *conn);

    /* Optional. */
    int (*pin)(xp_mr *mr);
    void (*unpin)(xp_mr *mr);

    /* Carries one unit. On 0 the body has been copied or sent. `op` is not NULL where the body is
     * an application's buffer that may instead be XP_KEPT. */
    int (*send)(xp_conn *conn, xp_header header, const void *body, xp_op *op);
    /* Announces the large message in `op` by an XP_UNIT_OFFER with `header`, whose length the
     * backend adds. It calls xp_op_done() when the buffer is free. `more`: it may wait for the next
     * call or progress(). */
    int (*offer)(xp_conn *conn, xp_header header, xp_op *op, bool more);
    /* Moves an offered payload into `op`, then calls xp_op_done(). Never -EAGAIN. It may be called
     * from inside xp_conn_deliver(). The ticket is as delivered, so it is a peer's word. */
    int (*fetch)(xp_conn *conn, xp_op *op, const uint8_t *ticket, size_t ticket_len);

    /* Does what is ready, without waiting. Returns true to have watched descriptors checked now;
     * while spinning, core otherwise checks them every few milliseconds. */
    bool (*progress)(xp_ctx *ctx);
    /* Makes sure that any further work wakes a watched descriptor, or returns -EAGAIN if there is
     * some already. It delivers nothing. It may lower *within_ns to be polled again by then. */
    int (*arm)(xp_ctx *ctx, uint64_t *within_ns);

    /* Only if self_paced, for a connection that we do not read: whether the peer could have sent
     * since the last call, and has not. */
    bool (*silent)(xp_conn *conn);

    /* Fills all but eager_max, local and peer. */
    int (*describe)(xp_conn *conn, xp_conn_info *out);
    /* Optional: counters and settings beyond core's and the option tables'. */
    size_t (*counters)(xp_ctx *ctx, xp_counter *out, size_t cap);
    void (*settings)(xp_ctx *ctx, xp_setting_visitor *visit, void *arg);
} xp_transport;

/* What a backend calls in core. Only deliver() runs the application's handler. */
typedef struct xp_upcalls {
    xp_conn *(*incoming)(xp_ctx *ctx, const xp_address *peer);
    void (*ready)(xp_conn *conn);
    void (*deliver)(xp_conn *conn, xp_header header, const uint8_t *body);
    void (*fail)(xp_conn *conn, const xp_error *why);
    int (*watch)(xp_ctx *ctx, xp_watch *watch, uint32_t events);
} xp_upcalls;

/* A peer has arrived. NULL: out of memory. xp_conn_ready() or xp_conn_fail() must follow. */
static inline xp_conn *xp_conn_incoming(xp_ctx *ctx, const xp_address *peer) {
    return ctx->core->incoming(ctx, peer);
}

/* Units can be sent. Set conn->local first, and lower conn->window, conn->offers_max or
 * conn->unit_max if this connection needs it. Units may be delivered before this. */
static inline void xp_conn_ready(xp_conn *conn) {
    conn->ctx->core->ready(conn);
}

/* Only from progress() or a watch. `body` holds all xp_header_len(header) bytes, and is the
 * backend's again on return. Core checks everything else. */
static inline void xp_conn_deliver(xp_conn *conn, xp_header header, const uint8_t *body) {
    conn->ctx->core->deliver(conn, header, body);
}

/* The connection is lost; disconnect() follows. Only the first cause is kept. Returns its code. */
static inline int xp_conn_fail(xp_conn *conn, const xp_error *why) {
    conn->ctx->core->fail(conn, why);
    return why->code;
}

/* The same, with a code and a printf format; core adds the peer's address. */
#define XP_CONN_FAIL(conn, ...) \
    (xp_error_set(&(conn)->ctx->scratch, __VA_ARGS__), xp_conn_fail((conn), &(conn)->ctx->scratch))

/* The same, for the current errno. */
#define XP_CONN_FAIL_ERRNO(conn, ...)                    \
    (xp_error_errno(&(conn)->ctx->scratch, __VA_ARGS__), \
     xp_conn_fail((conn), &(conn)->ctx->scratch))

/* The two causes that every backend meets, in the same words for all. */
__attribute__((cold)) static inline int xp_conn_lost(xp_conn *conn) {
    return XP_CONN_FAIL(conn, -ECONNRESET, "the peer exited or aborted the connection");
}

__attribute__((cold)) static inline int xp_conn_violation(xp_conn *conn, const char *what) {
    return XP_CONN_FAIL(conn, -EPROTO, "the peer broke the protocol with %s", what);
}

/* Has core look at the connection before xp_poll() returns. */
static inline void xp_conn_wake(xp_conn *conn) {
    xp_list_join(&conn->ctx->woken, &conn->woken);
}

static inline void xp_conn_released(xp_conn *conn) {
    conn->state = XP_CONN_RELEASED;
    xp_conn_wake(conn);
}

static inline bool xp_conn_alive(const xp_conn *conn) {
    return conn->state < XP_CONN_FAILED;
}

/* The application takes nothing for now: a self-paced backend stops reading. */
static inline bool xp_conn_held(const xp_conn *conn) {
    return conn->rx.paused || conn->rx.offered;
}

/* Core has units that the application has yet to take. */
static inline bool xp_conn_has_backlog(const xp_conn *conn) {
    return conn->rx.arrived != conn->rx.consumed;
}

/* An operation has succeeded. One that fails takes its connection with it, by xp_conn_fail(). */
static inline void xp_op_done(xp_op *op) {
    op->done = true;
    xp_conn_wake(op->conn);
}

/* Sets the epoll events for which watch->ready() runs; 0 stops watching. */
static inline int xp_watch_set(xp_ctx *ctx, xp_watch *watch, uint32_t events) {
    return watch->events == events ? 0 : ctx->core->watch(ctx, watch, events);
}

/* Copies as many of `count` counters as fit, and returns how many. */
static inline size_t xp_counters_copy(xp_counter *out, size_t cap, const xp_counter *from,
                                      size_t count) {
    if (count > cap) count = cap;
    if (count) memcpy(out, from, count * sizeof *out);
    return count;
}

#endif
