/* The ucx backend's objects.
 *
 * A connection is a UCP endpoint plus a plain TCP socket, the control socket. That socket is what
 * the listener accepts, so stray bytes never reach UCX, which aborts on them. It carries the
 * set-up, and its closing reports a dead peer at once on every wire. */
#ifndef XPORT_TRANSPORTS_UCX_BACKEND_H
#define XPORT_TRANSPORTS_UCX_BACKEND_H

#include <errno.h>

#include "core/socket.h"
#include "transports/ucx/host.h"
#include "transports/ucx/place.h"

#define UCX_SITES_MAX 16
#define UCX_DRAIN_ROUNDS_MAX 1024 /* progress calls in a row, to let UCX finish something */
#define UCX_SLOT_BITS 20          /* the low bits of a key; the rest are random */
#define UCX_SLOT_MASK ((UINT64_C(1) << UCX_SLOT_BITS) - 1)
#define UCX_RECORD_ADDRESS_MAX 464

typedef enum ucx_message_id {
    UCX_AM_UNIT,  /* data: the unit's body */
    UCX_AM_OFFER, /* data: a large message, by whichever protocol UCX chooses */
} ucx_message_id;

/* The header of every active message, little-endian. */
typedef struct ucx_envelope {
    uint64_t header;
    uint64_t key; /* the receiver's name for the connection, which only its peer was told */
} ucx_envelope;

/* What goes over the control socket, little-endian. */
typedef struct ucx_record {
    char magic[8];
    uint32_t kind;
    ucx_wires wires;
    uint64_t key;
    uint64_t number;     /* a port, or the number of an endpoint pair */
    uint64_t context_id; /* not 0: the sender would use shared memory */
    uint64_t worker_id;  /* of the shared-memory worker at `address` */
    uint8_t address[UCX_RECORD_ADDRESS_MAX];
} ucx_record;

typedef enum ucx_record_kind {
    UCX_RECORD_CALL = 1, /* from the connecting side */
    UCX_RECORD_ANSWER,
    UCX_RECORD_JOIN, /* from the connecting side, which now knows its peer and so its worker */
    UCX_RECORD_PAIR,
    UCX_RECORD_READY,  /* from the passive side: core may now speak */
    UCX_RECORD_FAILED, /* instead of READY; `address` holds a sentence */
    UCX_RECORD_DONE,   /* the sender needs nothing more from the endpoint */
    UCX_RECORD_BUSY,   /* a PING or PONG is queued behind the sender's transfers */
} ucx_record_kind;

typedef struct ucx_ctx ucx_ctx;
typedef struct ucx_door ucx_door;

/* A UCP context. UCX fixes its devices at creation, so there is one for each place that
 * connections use: nearly always one in all. */
typedef struct ucx_site {
    ucp_context_h context;
    ucp_config_t *config;
    size_t index;
    ucx_place place;
} ucx_site;

typedef struct ucx_worker {
    xp_list node;
    ucp_worker_h handle;
    ucx_ctx *ucx;
    const ucx_site *site;
    uint64_t id;
    uint64_t peer_id; /* the context that it was made for; 0 on a network */
    uint32_t conn_count;
    uint32_t turns; /* progress calls that found work */
    bool shared;    /* it has served other contexts too */
    bool retired;   /* it takes no further peers: one may have left its queue blocked */
    bool armed;     /* and nothing has happened on it since */
    xp_watch wakeup;
    xp_list orphans;  /* parcels that UCX still held when their connection went */
    xp_list doors;    /* door.c's */
    xp_list partners; /* pairing.c's */
} ucx_worker;

typedef enum ucx_phase {
    UCX_PHASE_DIALING,   /* the control socket is connecting */
    UCX_PHASE_CALLING,   /* waiting for CALL or ANSWER */
    UCX_PHASE_JOINING,   /* waiting for JOIN */
    UCX_PHASE_PAIRING,   /* waiting for PAIR */
    UCX_PHASE_LISTENING, /* waiting for the peer's UCX to connect */
    UCX_PHASE_WIRING,    /* `request` ends when the lanes are final */
    UCX_PHASE_OPEN,
    UCX_PHASE_LINGERING, /* waiting for DONE */
    UCX_PHASE_CLOSING,   /* waiting for `request` and the parcels */
} ucx_phase;

#define UCX_FETCHED_MAX 16

/* Receives that were read from a peer's memory, and await ucx_control_is_open(). */
typedef struct ucx_fetched {
    xp_op *ops[UCX_FETCHED_MAX];
    size_t bytes;
    uint32_t count;
    bool grew; /* in the latest progress call */
} ucx_fetched;

typedef struct ucx_conn {
    xp_conn base;
    ucp_ep_h ep;
    uint64_t key;
    uint64_t peer_key;
    ucx_worker *worker;
    ucx_phase phase;
    bool ready; /* READY has been sent or heard */
    bool peer_done;
    bool over_tcp;
    bool always_eager;
    uint32_t worker_turns; /* its worker's, when the peer last said BUSY */
    uint32_t parcel_count;
    xp_list parcels;
    xp_list offers;
    uint64_t last_ticket;
    ucx_fetched fetched;
    xp_list changing; /* in ucx_ctx.changing */
    void *request;
    uint64_t deadline_ns;
    ucx_door *door;
    xp_watch control;
    size_t record_len;
    ucx_record record;   /* being read */
    ucx_record greeting; /* the peer's last CALL, ANSWER or JOIN */
} ucx_conn;

typedef struct ucx_mr {
    xp_mr base;
    ucp_mem_h handles[UCX_SITES_MAX];
} ucx_mr;

struct ucx_ctx {
    xp_ctx base;
    ucx_conn **slots; /* connections, by the low bits of their keys */
    size_t slot_count;
    xp_list workers;
    const ucx_conn *delivering; /* whose message UCX's callback is handling */
    xp_list postponed;          /* parcels that wait for that callback's progress call to return */
    bool stirred;               /* UCX may have work that no descriptor will announce */
    bool rechecked;             /* armed, and progress has found nothing since */
    uint32_t spins;             /* calls of progress() since arm() */
    uint32_t refusals;          /* times running that UCX would not arm, yet had nothing to do */
    xp_list changing; /* connections that are WIRING, LINGERING or CLOSING, or have `fetched` */
    uint64_t id;      /* random, and not 0 */
    uint64_t workers_made;
    size_t site_count;
    ucx_site sites[UCX_SITES_MAX];
    uint32_t segment_unit_max; /* for shared memory and RDMA, whose segments hold 8 KiB */
    xp_listener listener;
    ucx_config config;
    ucx_resources allowed;
};

static inline ucx_ctx *ucx_ctx_of(xp_ctx *ctx) {
    return XP_CONTAINER(ctx, ucx_ctx, base);
}

static inline ucx_conn *ucx_conn_of(xp_conn *conn) {
    return XP_CONTAINER(conn, ucx_conn, base);
}

static inline ucx_conn *ucx_conn_by_key(const ucx_ctx *ucx, uint64_t key) {
    const size_t slot = key & UCX_SLOT_MASK;
    ucx_conn *conn = slot < ucx->slot_count ? ucx->slots[slot] : NULL;
    return conn != NULL && conn->key == key ? conn : NULL;
}

static inline bool ucx_in_shared_memory(const ucx_worker *worker) {
    return worker->site->place.family == AF_UNSPEC;
}

/* The worker may have work that no descriptor will announce. */
static inline void ucx_stir(ucx_worker *worker) {
    worker->armed = false;
    worker->ucx->stirred = true;
}

static inline bool ucx_peer_is_local(const ucx_conn *conn) {
    char interface[XP_NAME_MAX];
    return xp_address_interface(&conn->base.peer, interface);
}

/* Runs the application's handler, from a callback of UCX's. */
static inline void ucx_deliver(ucx_conn *conn, xp_header header, const uint8_t *body) {
    ucx_ctx *const ucx = ucx_ctx_of(conn->base.ctx);
    ucx->delivering = conn;
    xp_conn_deliver(&conn->base, header, body);
    ucx->delivering = NULL;
}

/* UCX's TCP transport takes a batch of socket events, and UCX 1.13 aborts if a send fails on a
 * socket that comes later in it. So a handler's calls for other peers wait until it is through. */
static inline bool ucx_must_postpone(const ucx_conn *conn) {
    const ucx_conn *const delivering = ucx_ctx_of(conn->base.ctx)->delivering;
    return conn->over_tcp && delivering != NULL && delivering != conn;
}

/* Shared memory lets a receiver read a buffer that its sender has taken back. A sender closes the
 * control socket before that, so what was read while it is open is good. */
bool ucx_control_is_open(const ucx_conn *conn);

/* Fails the connection for a UCX status, and returns the errno. */
static inline int ucx_conn_fail(ucx_conn *conn, ucs_status_t status, const char *doing) {
    xp_error why;
    ucx_error(&why, status, doing);
    /* Each transport has its own status for a peer that has gone. One that is going cancels. */
    if (status == UCS_ERR_CANCELED || !ucx_control_is_open(conn)) return xp_conn_lost(&conn->base);
    return xp_conn_fail(&conn->base, &why);
}

/* site.c */
ucx_site *ucx_site_at(ucx_ctx *ucx, const ucx_place *place, xp_error *why);
void ucx_site_destroy(ucx_site *site);
int ucx_pin(xp_mr *mr);
void ucx_unpin(xp_mr *mr);
/* Adds the registration of `op`, if it has one, to `params`. */
ucs_status_t ucx_use_registration(const ucx_site *site, const xp_op *op,
                                  ucp_request_param_t *params);

/* worker.c. Leaving may destroy the worker, so it is never done in a callback of UCX's. */
int ucx_worker_join(ucx_conn *conn, const ucx_place *place, uint64_t peer_id);
void ucx_worker_leave(ucx_conn *conn);
void ucx_worker_destroy(ucx_worker *worker);
ucs_status_t ucx_endpoint_create(ucx_worker *worker, ucp_ep_params_t params, ucp_ep_h *out);
/* Returns a request, or NULL if it is closed already. */
void *ucx_endpoint_close(ucp_ep_h ep);

/* control.c. What takes a connection and returns an errno has failed that connection. */
int ucx_listen(xp_ctx *ctx, xp_address *address);
int ucx_connect(xp_conn *base);
int ucx_control_send(ucx_conn *conn, ucx_record_kind kind, ucx_record *record);

/* setup.c */
int ucx_setup_call(ucx_conn *conn);
int ucx_setup_hear(ucx_conn *conn, const ucx_record *record);
/* The connection has its endpoint. */
int ucx_setup_wire(ucx_conn *conn);
/* The peer gave up during set-up, and its own reason is still to be read. */
bool ucx_setup_awaits_reason(const ucx_conn *conn);
void ucx_setup_advance(ucx_conn *conn);
/* After this no message and no peer reaches the connection. */
void ucx_setup_withdraw(ucx_conn *conn);

/* network.c. Listening writes the port into `answer`. */
int ucx_network_listen(ucx_conn *conn, ucx_record *answer);
int ucx_network_connect(ucx_conn *conn, uint16_t port);
void ucx_network_admit(ucx_conn *conn, ucp_conn_request_h request);

/* door.c. Opening writes the bound address back. */
ucs_status_t ucx_door_open(ucx_conn *conn, xp_address *address);
void ucx_door_leave(ucx_conn *conn);
void ucx_doors_sweep(ucx_worker *worker);
void ucx_doors_destroy_with_worker(ucx_worker *worker);

/* pairing.c. Offering joins a worker, and writes its address into `record`. */
int ucx_pair_offer(ucx_conn *conn, ucx_record *record);
int ucx_pair_start(ucx_conn *conn);
int ucx_pair_join(ucx_conn *conn, uint64_t *number);
void ucx_pairs_drop_unclaimed(ucx_worker *worker);
void ucx_pairs_free(ucx_worker *worker);

/* teardown.c */
void ucx_disconnect(xp_conn *base);
void ucx_teardown_advance(ucx_conn *conn);

/* lanes.c */
int ucx_lanes_check(ucx_conn *conn);
int ucx_describe(xp_conn *base, xp_conn_info *out);

/* send.c */
int ucx_send(xp_conn *base, xp_header header, const void *body, xp_op *op);
int ucx_offer(xp_conn *base, xp_header header, xp_op *op, bool more);

/* receive.c */
ucs_status_t ucx_receive_start(ucx_worker *worker);
int ucx_fetch(xp_conn *base, xp_op *op, const uint8_t *ticket, size_t ticket_len);
void ucx_fetched_advance(ucx_conn *conn);
void ucx_offers_drop(ucx_conn *conn);

#endif
