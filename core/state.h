/* The objects behind the public handles. A backend uses only the fields marked as shared. */
#ifndef XPORT_CORE_STATE_H
#define XPORT_CORE_STATE_H

#include "core/address.h"
#include "core/list.h"
#include "core/options.h"
#include "core/unit.h"

/* A descriptor in the context's epoll set. */
typedef struct xp_watch {
    int fd;
    uint32_t events;
    void (*ready)(struct xp_watch *watch, uint32_t events);
} xp_watch;

struct xp_mr {
    /* Shared. */
    xp_ctx *ctx;
    uint8_t *buf;
    size_t len;
    /* Core's. */
    size_t users;
    xp_list node;
};

/* One xp_send() or xp_recv(). These are reused, so a backend's part is zero only the first time. */
typedef struct xp_op {
    /* Shared. */
    xp_conn *conn;
    uint8_t *buf;
    size_t len;
    xp_mr *mr; /* may be NULL */
    /* Core's. */
    void *user;
    struct xp_op *next;
    bool done;
} xp_op;

typedef struct xp_op_queue {
    xp_op *first;
    xp_op *last;
} xp_op_queue;

typedef enum xp_conn_state {
    XP_CONN_DIALING,   /* the backend is connecting */
    XP_CONN_GREETING,  /* waiting for the peer's HELLO */
    XP_CONN_REQUESTED, /* waiting for xp_accept() */
    XP_CONN_ACCEPTED,  /* CONNECTED is due */
    XP_CONN_OPEN,
    XP_CONN_DRAINING, /* exchanging FIN and BYE */
    XP_CONN_FAILED,   /* over, cleanly or not: disconnect() is due */
    XP_CONN_LEAVING,  /* waiting for xp_conn_released() */
    XP_CONN_RELEASED, /* CLOSED is due */
} xp_conn_state;

typedef struct xp_sender {
    uint16_t seq;   /* of the next unit; shared */
    uint16_t acked; /* units before this one have been consumed; shared */
    uint32_t due;   /* a bit for each kind of control unit that is waiting to go */
    uint32_t offers;
    uint32_t pack_len;
    uint32_t pack_count;
    bool blocked; /* WRITABLE is owed */
    bool fin_sent;
    bool bye_repeated;
    uint8_t byes; /* from the peer: one says that it has all of ours, two that it knows we have all
                     of its */
    bool pinged;
    uint16_t swept_seq; /* `seq` at the last deadline check */
    uint8_t *pack;
    xp_op_queue ops;
} xp_sender;

typedef struct xp_receiver {
    uint16_t arrived;  /* every unit before this one has reached core; shared */
    uint16_t consumed; /* every unit before this one has been acted on */
    uint16_t told;     /* `consumed` as the peer last heard it */
    bool credit_now;   /* shared: return credits with the next unit consumed, however few */
    bool paused;
    bool offered; /* an OFFER event awaits xp_recv() */
    bool fin_seen;
    bool heard;      /* shared: the peer has shown life since the last deadline check */
    uint32_t cursor; /* how much of the PACK numbered `consumed` has been delivered */
    uint32_t fetches;
    xp_list backlog; /* copies of units that cannot be acted on yet, by sequence number */
    xp_op_queue ops;
    uint64_t offer_id;
    uint32_t offer_size;
    uint8_t offer[XP_OFFER_BODY_MAX];
} xp_receiver;

struct xp_conn {
    /* Shared. */
    xp_ctx *ctx;
    xp_conn_state state;
    uint32_t window;     /* units in flight, each way */
    uint32_t offers_max; /* large messages in flight, each way */
    uint32_t unit_max;   /* the largest body */
    bool passive;        /* the peer connected to us */
    /* Core's. */
    bool known; /* the application has this handle */
    uint32_t eager_max;
    void *user;
    xp_sender tx;
    xp_receiver rx;
    xp_list woken;
    xp_list node;
    uint32_t quiet_sweeps; /* deadline checks in a row that found us waiting in vain */
    /* Shared. */
    xp_error cause; /* why it ended; its code is 0 after a clean close */
    xp_address local;
    xp_address peer;
};

typedef struct xp_totals {
    uint64_t sent_small;
    uint64_t sent_ring; /* shared: those of sent_small that went by a ring */
    uint64_t sent_rendezvous;
    uint64_t sent_packs;
    uint64_t sent_unregistered;
    uint64_t received;
    uint64_t received_early;
    uint64_t credit_stalls;
    uint64_t sleeps;
} xp_totals;

struct xp_ctx {
    /* Shared. */
    const struct xp_upcalls *core;
    /* What new connections start with. A backend may change one whose option is XP_AUTO. */
    uint32_t unit_max;
    uint32_t window;
    uint32_t offers_max;
    uint32_t unit_messages; /* how many messages the unit being given to send() holds */
    bool self_paced; /* the wire keeps order and stops a sender by itself, so needs no credits */
    bool no_spare_receives; /* a control unit that the peer has not allowed for breaks the wire */
    bool closing;           /* inside xp_close() */
    xp_totals totals;
    /* Core's. */
    const struct xp_transport *transport;
    struct xp_census *census;
    xp_handler *handler; /* not NULL inside xp_poll() */
    void *handler_arg;
    int events;
    uint32_t unsettled; /* connections being set up or torn down */
    bool armed;
    bool listening;
    int epoll_fd;
    xp_watch sweep_timer;
    xp_watch nap_timer;
    uint64_t checked_ns;
    xp_list woken;
    xp_list conns;
    xp_list mrs;
    xp_list spare_units;
    uint32_t spare_unit_count;
    xp_op *spare_ops;
    /* Shared. */
    char rdma_device[XP_NAME_MAX]; /* set these and core reports the port's counters */
    uint32_t rdma_port;
    xp_error error;
    xp_error scratch;
    xp_spec spec; /* a backend writes back what it settles or lowers */
};

#endif
