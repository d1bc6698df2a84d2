/* xport: reliable, ordered messages over TCP, RDMA verbs or UCX.
 *
 * A context and all that belongs to it are used by one thread at a time. Functions return 0 (or a
 * count) on success and a negative errno on failure; xp_last_error() then names the cause. The
 * library never prints, exits or touches signals. */
#ifndef XPORT_H
#define XPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define XP_VERSION "0.1.0"
#define XP_MESSAGE_MAX ((size_t)1 << 31)
#define XP_ADDRESS_MAX 80 /* holds any "HOST:PORT" that the library writes */
#define XP_NAME_MAX 64
#define XP_ERROR_MAX 384

typedef struct xp_ctx xp_ctx;
typedef struct xp_conn xp_conn;
typedef struct xp_mr xp_mr;

typedef struct xp_error {
    int code; /* negative errno */
    char text[XP_ERROR_MAX];
} xp_error;

/* ---- Contexts ---- */

/* `spec` is BACKEND[:key=value,...]; NULL means $XPORT, else "tcp". `why` may be NULL.
 * -EINVAL: a bad spec. -ENOENT: no plugin. -ELIBACC: no system library. -ENODEV: no device. */
int xp_open(const char *spec, xp_ctx **out, xp_error *why);

/* Aborts the connections that are left, without events, and frees them and all registrations.
 * To be sure that a peer has everything, xp_disconnect() and wait for XP_EVENT_CLOSED first. */
void xp_close(xp_ctx *ctx);

/* The cause of the latest failed call, other than -EAGAIN. */
const xp_error *xp_last_error(const xp_ctx *ctx);

/* The version of the library as loaded. */
const char *xp_version(void);

/* ---- Events ---- */

typedef enum xp_event_type {
    XP_EVENT_REQUEST,   /* a peer asks to connect: xp_accept() or xp_disconnect() it */
    XP_EVENT_CONNECTED, /* on both sides; sends are taken from now on */
    XP_EVENT_MESSAGE,   /* `data` and `len` are lent until the handler returns; any alignment */
    XP_EVENT_OFFER,     /* a message of `len` > eager_max bytes awaits xp_recv(`offer`) */
    XP_EVENT_RECEIVED,  /* the xp_recv() given `user` has ended; `data` is its buffer */
    XP_EVENT_SENT,      /* the buffer of the xp_send() given `user` is the caller's again */
    XP_EVENT_WRITABLE,  /* an xp_send() that returned -EAGAIN is worth another try */
    XP_EVENT_CLOSED,    /* a connection's last event, always sent; `conn` is freed after it */
} xp_event_type;

/* On one connection MESSAGE and RECEIVED events come in the order of the peer's sends, and SENT
 * events in the order of ours. Nothing passes an unanswered OFFER. Once it is answered, the next
 * OFFER may come before its RECEIVED, so that transfers overlap. */
typedef struct xp_event {
    xp_event_type type;
    int status; /* RECEIVED, SENT, CLOSED: 0 or a negative errno */
    xp_conn *conn;
    void *conn_user; /* as given to xp_connect() or xp_accept() */
    void *user;
    const void *data;
    size_t len;
    uint64_t offer;
    const char *cause; /* a sentence when `status` is not 0, valid until the handler returns */
} xp_event;

/* Runs only inside xp_poll(). It may call anything but xp_poll(), xp_arm() and xp_close(). */
typedef void xp_handler(void *arg, const xp_event *event);

/* Moves data, runs `handler` for each event and returns their number. With none ready it sleeps
 * for up to `timeout_ms`: 0 returns at once (call it in a loop to spin), -1 waits for an event.
 * A signal ends the sleep early, with 0. */
int xp_poll(xp_ctx *ctx, xp_handler *handler, void *arg, int timeout_ms);

/* For the caller's own event loop. Returns a descriptor, the same each time, that becomes readable
 * when xp_poll() has work, or -EAGAIN if it has work now. Call it last before every sleep. */
int xp_arm(xp_ctx *ctx);

/* ---- Connections ---- */

/* Addresses are "HOST:PORT" or "[IPV6]:PORT"; the device follows from the address. Port 0 picks a
 * free one, and `bound` (which may be NULL) receives the result. A context has one listener. */
int xp_listen(xp_ctx *ctx, const char *addr, char *bound, size_t cap);

/* Starts to connect. CONNECTED or CLOSED follows within the context's `timeout`. */
int xp_connect(xp_ctx *ctx, const char *addr, void *user, xp_conn **out);

/* Answers a REQUEST, in the handler or later. */
int xp_accept(xp_conn *conn, void *user);

enum { XP_ABORT = 1 };

/* With 0, both sides deliver what was already sent and then get CLOSED with status 0. With
 * XP_ABORT, outstanding operations end with an error. Events go on until CLOSED. */
void xp_disconnect(xp_conn *conn, unsigned flags);

/* Stops and restarts MESSAGE and OFFER events from one peer, whose sends soon get -EAGAIN. */
void xp_pause(xp_conn *conn);
void xp_resume(xp_conn *conn);

/* ---- Messages ---- */

/* Registration spares RDMA wires from pinning a large buffer for each call. Wherever an xp_mr is
 * taken, NULL works too. xp_deregister() returns -EBUSY while an operation uses the memory. */
int xp_register(xp_ctx *ctx, void *buf, size_t len, xp_mr **out);
int xp_deregister(xp_mr *mr);

enum {
    XP_MORE = 1, /* more follow: pack until a send without this flag, or the next xp_poll() */
    XP_COPY = 2, /* up to eager_max bytes: the buffer is free on return, and no SENT follows */
};

/* On 0 the buffer is the library's until its one SENT event, which does not say that the peer has
 * the message. On -EAGAIN nothing was taken, and WRITABLE follows. -EPIPE: closing or closed. */
int xp_send(xp_conn *conn, const void *buf, size_t len, xp_mr *mr, unsigned flags, void *user);

/* Answers an OFFER, in the handler or later. On 0 the buffer is the library's until its one
 * RECEIVED event. On -EMSGSIZE `cap` was too small, and the offer still stands. */
int xp_recv(xp_conn *conn, uint64_t offer, void *buf, size_t cap, xp_mr *mr, void *user);

/* ---- What really runs ---- */

typedef enum xp_wire { XP_WIRE_TCP, XP_WIRE_RDMA, XP_WIRE_SHM } xp_wire;

typedef struct xp_conn_info {
    xp_wire wire;
    size_t eager_max;         /* the smaller of the two ends' settings */
    char device[XP_NAME_MAX]; /* "lo", "eth0", "mlx5_0", "memory" */
    uint32_t port;            /* of an RDMA device, else 0 */
    int32_t gid_index;        /* -1 if there is none or it is not known */
    uint32_t mtu;             /* path MTU in bytes; 0 if there is none or it is not known */
    char detail[128];         /* the backend's own words, such as UCX's lanes */
    char local[XP_ADDRESS_MAX];
    char peer[XP_ADDRESS_MAX];
} xp_conn_info;

/* Read from the live connection, never from the spec. Valid from CONNECTED on. */
int xp_describe(xp_conn *conn, xp_conn_info *out);

typedef enum xp_counter_kind {
    XP_COUNTER_TOTAL, /* only grows; this context's own */
    XP_COUNTER_PORT,  /* only grows; shared by every user of the RDMA port */
    XP_COUNTER_LEVEL, /* a present amount */
    XP_COUNTER_LOW,   /* the least seen since the previous xp_counters() */
} xp_counter_kind;

typedef struct xp_counter {
    const char *name; /* valid until xp_close() */
    xp_counter_kind kind;
    uint64_t value;
} xp_counter;

#define XP_COUNTERS_MAX 48

/* Writes up to `cap` counters and returns how many. One that cannot be read is left out. */
size_t xp_counters(xp_ctx *ctx, xp_counter *out, size_t cap);

/* Visits every setting in force, with what was probed or lowered to fit the device. */
typedef void xp_setting_visitor(void *arg, const char *key, const char *value);
void xp_settings(xp_ctx *ctx, xp_setting_visitor *visit, void *arg);

/* ---- Specs; these load no plugin ---- */

/* The name of backend number `index`, or NULL past the last. */
const char *xp_backend_name(size_t index);

/* 0 or -EINVAL. Keys that go to UCX itself are checked only by xp_open(). */
int xp_check_spec(const char *spec, xp_error *why);

typedef struct xp_option_info {
    const char *name;
    const char *form; /* the accepted values, in words */
    const char *initial;
    const char *help;
} xp_option_info;

/* Visits the options of `backend`, or with NULL those that all backends share. */
typedef void xp_option_visitor(void *arg, const xp_option_info *option);
int xp_options(const char *backend, xp_option_visitor *visit, void *arg, xp_error *why);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
