/* The verbs backend's objects. docs/verbs.md describes the protocols. */
#ifndef XPORT_TRANSPORTS_VERBS_VERBS_H
#define XPORT_TRANSPORTS_VERBS_VERBS_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "core/clock.h"
#include "core/transport.h"
#include "transports/verbs/options.h"
#include "transports/verbs/record.h"

#define VERBS_INLINE_MAX 4096U
#define VERBS_POLL_MAX 1024
#define VERBS_BUCKETS 1024U
#define VERBS_SEND_ID 1U /* set in a send's wr_id; a receive's is an aligned pointer */
#define VERBS_STARVED (200 * XP_MILLISECOND)
#define VERBS_DRAIN_GRACE (20 * XP_MILLISECOND)

typedef enum verbs_unit_kind {
    VERBS_RING_GRANT = XP_UNIT_BACKEND, /* write to my ring */
    VERBS_RING_STOP,                    /* I want to sleep */
    VERBS_RING_STOPPED,                 /* all that I wrote is ahead of this */
    VERBS_CLEAR_TO_WRITE,               /* here is the buffer for your offer */
    VERBS_READ_DONE,                    /* I have read your offer */
    VERBS_WRITE_DONE,                   /* I have filled your buffer */
} verbs_unit_kind;

typedef struct verbs_ctx verbs_ctx;
typedef struct verbs_conn verbs_conn;

/* ---- memory.c ---- */

typedef struct verbs_buffer {
    uint8_t *data;
    struct verbs_buffer *next;
    uint64_t post; /* its number among its queue's posts while it is posted, else 0 */
    uint32_t lkey;
} verbs_buffer;

/* Registered buffers of one size, which grows by slabs and is freed whole. */
typedef struct verbs_pool {
    struct verbs_slab *slabs;
    verbs_buffer *free;
    uint32_t free_count;
} verbs_pool;

typedef struct verbs_mr {
    xp_mr base;
    struct ibv_mr *region; /* NULL until the context has a device */
    int access;
} verbs_mr;

static inline verbs_buffer *verbs_pool_take(verbs_pool *pool) {
    verbs_buffer *const buffer = pool->free;
    pool->free = buffer->next;
    pool->free_count--;
    return buffer;
}

static inline void verbs_pool_give(verbs_pool *pool, verbs_buffer *buffer) {
    buffer->next = pool->free;
    pool->free = buffer;
    pool->free_count++;
}

/* Those that return a pointer return NULL, with the context's error set, on failure. */
struct ibv_mr *verbs_pin(verbs_ctx *ctx, void *buf, size_t len, int access);
void verbs_unpin(verbs_ctx *ctx, struct ibv_mr *region);
struct ibv_mr *verbs_map(verbs_ctx *ctx, size_t len, int access);
void verbs_unmap(verbs_ctx *ctx, struct ibv_mr *region);
int verbs_pool_grow(verbs_ctx *ctx, verbs_pool *pool, uint32_t count, uint32_t size);
uint32_t verbs_pool_posted_after(const verbs_pool *pool, uint64_t post);
void verbs_pool_reclaim(verbs_pool *pool, uint64_t through_post);
void verbs_pool_free(verbs_ctx *ctx, verbs_pool *pool);
int verbs_mr_pin(xp_mr *base);
void verbs_mr_unpin(xp_mr *base);
uint64_t verbs_lock_limit(void);
/* Sets the context's error from errno, naming the locked-memory limit if that may be the cause. */
int verbs_allocation_failed(verbs_ctx *ctx, const char *what, size_t bytes);

/* ---- srq.c ---- */

/* The shared receive queue, or one peer's own. The pool's free buffers are those to post again. */
typedef struct verbs_rq {
    struct ibv_srq *srq;
    struct ibv_qp *qp;
    verbs_pool pool;
    uint64_t posts;
    uint32_t depth;
    uint32_t posted;
    uint32_t refill;
} verbs_rq;

static inline uint32_t verbs_rq_postable(const verbs_rq *rq) {
    const uint32_t missing = rq->posted < rq->depth ? rq->depth - rq->posted : 0;
    return missing < rq->pool.free_count ? missing : rq->pool.free_count;
}

int verbs_srq_open(verbs_ctx *ctx);
void verbs_srq_close(verbs_ctx *ctx);
void verbs_srq_consumed(verbs_ctx *ctx, uint32_t count);
void verbs_srq_suspect_loss(verbs_ctx *ctx);
void verbs_srq_audit(verbs_ctx *ctx);
void verbs_srq_limit_reached(verbs_ctx *ctx);
uint32_t verbs_own_rq_depth(const verbs_ctx *ctx);
int verbs_own_rq_open(verbs_conn *conn);
int verbs_rq_refill(verbs_ctx *ctx, verbs_rq *rq);

/* ---- lane.c and post.c ---- */

/* What to release when a work request is known to be complete. */
typedef struct verbs_slot {
    verbs_buffer *buffer;
    struct verbs_op *op;
    bool chunk;
    bool claims; /* a shared entry of the completion queue */
} verbs_slot;

/* One queue pair. Lane 0 carries every unit; all lanes carry large payloads. */
typedef struct verbs_lane {
    verbs_conn *conn;
    struct rdma_cm_id *id;
    struct ibv_qp *qp;
    verbs_slot *slots;
    uint32_t posted;    /* running counts of work requests */
    uint32_t signalled; /* `posted` just after the latest signalled one */
    uint32_t completed;
    uint32_t uncovered_buffers; /* held by work requests behind the latest signalled one */
    uint32_t chunks;            /* READs and WRITEs of payloads in flight */
    uint32_t reserved;          /* completion queue entries that are this lane's alone */
    bool drained;               /* the device takes no more receive buffers for it */
    xp_list uncovered;          /* in verbs_ctx.uncovered while it holds any */
    struct verbs_lane *bucket_next;
} verbs_lane;

int verbs_lane_open(verbs_lane *lane);
int verbs_lane_start(verbs_lane *lane);
void verbs_lane_close(verbs_lane *lane);
int verbs_probe_inline(verbs_ctx *ctx);

bool verbs_lane_has_room(verbs_lane *lane, uint32_t requests, uint32_t len);
int verbs_post_unit(verbs_conn *conn, xp_header header, const void *body);
int verbs_post_control(verbs_conn *conn, verbs_unit_kind kind, const void *body, uint32_t len);
int verbs_post_chunk(verbs_lane *lane, struct ibv_send_wr *request, struct verbs_op *op);
int verbs_post_bind(verbs_lane *lane, struct ibv_mw *window, const struct ibv_mw_bind_info *range,
                    struct verbs_op *op);
int verbs_send(xp_conn *base, xp_header header, const void *body, xp_op *op);
void verbs_lane_completed(verbs_lane *lane, uint32_t through);
void verbs_lane_forget(verbs_lane *lane);
void verbs_wait_for_room(verbs_conn *conn);
void verbs_resume_waiting(verbs_ctx *ctx);

/* ---- ring.c ---- */

typedef enum verbs_ring_state {
    RING_NONE,
    RING_ACTIVE,
    RING_STOPPING,
    RING_STOPPED
} verbs_ring_state;

/* The ring in our memory. A record that starts near the end runs on into slack behind it. */
typedef struct verbs_ring_in {
    verbs_ring_state state;
    verbs_seal seal;
    struct ibv_mr *region;
    uint8_t *next;
    uint64_t position;
    uint32_t earned;
    uint64_t earned_since; /* the context's count of sleeps */
    xp_list polled;
} verbs_ring_in;

typedef struct verbs_ring_mark {
    uint32_t end; /* the low bits of the position after a record */
    uint16_t seq;
} verbs_ring_mark;

/* The peer's ring. Its space comes back with core's credits, by way of `marks`. */
typedef struct verbs_ring_out {
    uint32_t record_max; /* 0 while we may not write */
    uint32_t size;
    uint64_t address;
    uint32_t rkey;
    verbs_seal seal;
    uint64_t position;
    uint32_t freed;
    uint32_t first_mark;
    uint32_t next_mark;
    uint32_t mark_mask;
    verbs_ring_mark *marks;
} verbs_ring_out;

static inline bool verbs_ring_has_room(const verbs_ring_out *ring, uint32_t size) {
    return (uint32_t)ring->position - ring->freed + size <= ring->size &&
           ring->next_mark - ring->first_mark <= ring->mark_mask;
}

bool verbs_ring_make_room(verbs_conn *conn, uint32_t size);
void verbs_ring_earn(verbs_conn *conn, uint32_t len);
void verbs_ring_drain(verbs_conn *conn);
void verbs_ring_control(verbs_conn *conn, xp_header header, const uint8_t *body);
void verbs_ring_send_due(verbs_conn *conn);
void verbs_rings_poll(verbs_ctx *ctx);
int verbs_rings_arm(verbs_ctx *ctx, uint64_t *within_ns);
void verbs_ring_close(verbs_conn *conn);

/* ---- rendezvous.c and grant.c ---- */

typedef enum verbs_op_state {
    OP_PINNING,   /* a receive needs its memory registered */
    OP_INVITING,  /* a receive must say where to write */
    OP_WAITING,   /* for the peer's word */
    OP_MOVING,    /* our READs or WRITEs are being posted */
    OP_REPORTING, /* the peer must be told that they are done */
    OP_REVOKING,  /* the peer's access must be taken back */
    OP_FINISHING, /* for our last work requests */
} verbs_op_state;

typedef struct verbs_window {
    struct ibv_mw *mw;
    struct verbs_window *next;
} verbs_window;

typedef struct verbs_op {
    xp_op base;
    xp_list node;
    verbs_op_state state;
    verbs_rndv rndv;
    bool sending;
    uint32_t id; /* the sender's name for the transfer */
    uint32_t requests;
    size_t moved;
    uint64_t remote_address;
    uint32_t remote_key;
    struct ibv_mr *region; /* the application's, or the loan's */
    struct verbs_loan *loan;
    verbs_window *window;
} verbs_op;

int verbs_offer(xp_conn *base, xp_header header, xp_op *base_op, bool more);
int verbs_fetch(xp_conn *base, xp_op *base_op, const uint8_t *ticket, size_t ticket_len);
void verbs_rendezvous_control(verbs_conn *conn, xp_header header, const uint8_t *body);
void verbs_rendezvous_advance(verbs_conn *conn);
void verbs_rendezvous_abandon(verbs_conn *conn);

int verbs_grant_prepare(verbs_op *op);
int verbs_grant_open(verbs_op *op, uint32_t *rkey);
int verbs_grant_revoke(verbs_op *op);
void verbs_grant_release(verbs_op *op, bool revoked);
void verbs_windows_free(verbs_ctx *ctx);

/* ---- connect.c, dial.c, listen.c and teardown.c ---- */

struct verbs_conn {
    xp_conn base;
    verbs_ring_out ring_out;
    verbs_ring_in ring_in;
    uint32_t due;     /* a bit for each ring unit that is waiting to go */
    uint32_t buffers; /* send buffers held */
    uint32_t lane_count;
    uint32_t lanes_wanted;
    uint32_t next_lane;
    uint32_t next_transfer;
    uint32_t message_max; /* the lower of the two devices' */
    uint32_t reads_max;   /* READs that we may have in flight on a lane */
    uint32_t serves_max;  /* and the peer */
    uint32_t mtu;
    int32_t gid_index;
    uint64_t token; /* the listener's name for this connection, by which further lanes join */
    xp_list ops;
    xp_list waiting;    /* in verbs_ctx.waiting while it needs room to send, or memory to pin */
    xp_list node;       /* in verbs_ctx.conns or verbs_ctx.leaving */
    uint64_t past_post; /* no SRQ buffer up to this post can still be filling for this peer */
    uint64_t leave_by_ns;
    verbs_rq rq;
    verbs_lane lanes[VERBS_LANES_MAX];
};

int verbs_cm_open(verbs_ctx *ctx);
void verbs_cm_close(verbs_ctx *ctx);
int verbs_listen(xp_ctx *base, xp_address *address);
int verbs_connect(xp_conn *base);
void verbs_disconnect(xp_conn *base);
void verbs_release_leaving(verbs_ctx *ctx);

/* ---- device.c, completion.c and verbs.c ---- */

typedef struct verbs_counts {
    uint64_t ring_fallbacks, rings, rings_in_order, send_stalls;
    uint64_t srq_low_water, srq_growths, srq_limit_events, receive_refills;
    uint64_t work_requests, signalled, sent_inline, rdma_reads, rdma_writes, striped;
    uint64_t registrations, window_grants, pinned_bytes;
} verbs_counts;

struct verbs_ctx {
    xp_ctx base;
    verbs_settings *settings;
    verbs_counts counts;

    struct ibv_context *device; /* NULL until the first address names one */
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq *cq;
    bool iwarp;
    bool soft_roce;
    bool notifying;
    uint32_t message_max;
    uint32_t serves_max;
    uint32_t buffer_size;
    uint32_t slot_mask;
    uint8_t rnr_code;
    uint8_t ack_code;

    verbs_rq shared;
    bool grown;        /* since the SRQ's limit was last armed */
    uint32_t suspects; /* buffers that may have been lost, all among the first `suspect_posts` */
    uint64_t suspect_posts;
    uint64_t latest_completed; /* the post that completed last */

    verbs_pool staging; /* for sends that are not inline */
    uint32_t cq_free;   /* entries that no work request has a claim on */
    uint32_t cq_reserved;
    uint32_t uncovered_requests;
    uint32_t uncovered_buffers;
    uint32_t forced_signals;
    xp_list uncovered;
    xp_list waiting;
    bool room_freed;
    uint64_t starved_since_ns;

    xp_list polled_rings;
    uint64_t stopped_at_ns;

    verbs_window *windows;
    xp_list loans;
    uint64_t loaned[2]; /* bytes, to receives and to sends */
    uint64_t send_loans_max;

    struct rdma_event_channel *cm;
    struct rdma_cm_id *listener;
    xp_watch cm_watch, cq_watch, async_watch;
    xp_list conns;
    xp_list leaving;
    uint64_t cq_sweeps; /* how often all that the CQ held has been polled */
    uint32_t cq_polled;

    int polled_count;           /* completions in `polled` that have not been acted on */
    struct ibv_send_wr request; /* reused for every unit, which spares clearing 128 bytes */
    struct ibv_sge part;
    verbs_lane *buckets[VERBS_BUCKETS];
    struct ibv_wc polled[VERBS_POLL_MAX];
    _Alignas(8) uint8_t inline_data[VERBS_INLINE_MAX];
};

int verbs_device_can_open(verbs_ctx *ctx);
int verbs_device_use(verbs_ctx *ctx, const struct rdma_cm_id *id);
void verbs_device_close(verbs_ctx *ctx);
void verbs_fail_all(verbs_ctx *ctx, const xp_error *why);
int verbs_watch(verbs_ctx *ctx, xp_watch *watch, int fd, void (*ready)(xp_watch *, uint32_t));

void verbs_cq_failed(verbs_ctx *ctx);
void verbs_cq_act(verbs_ctx *ctx);
void verbs_cq_sweep(verbs_ctx *ctx);

/* Reads the CQ without acting on it. True if there is something to act on. */
static XP_INLINE bool verbs_cq_fetch(verbs_ctx *ctx) {
    if (ctx->polled_count) return true;
    const int count = ibv_poll_cq(ctx->cq, VERBS_POLL_MAX, ctx->polled);
    if (count < VERBS_POLL_MAX || (ctx->cq_polled += VERBS_POLL_MAX) >= (uint32_t)ctx->cq->cqe) {
        ctx->cq_sweeps++;
        ctx->cq_polled = 0;
    }
    if (count > 0) ctx->polled_count = count;
    if (count < 0) verbs_cq_failed(ctx);
    return count > 0;
}

static inline void verbs_cq_progress(verbs_ctx *ctx) {
    if (verbs_cq_fetch(ctx)) verbs_cq_act(ctx);
}

static inline verbs_ctx *verbs_ctx_of(const verbs_conn *conn) {
    return (verbs_ctx *)conn->base.ctx;
}

/* A send buffer holds any unit, also as a ring record. */
static inline uint32_t verbs_staging_size(const verbs_ctx *ctx) {
    return verbs_record_size(ctx->base.unit_max);
}

/* Fails a connection with the context's latest error. */
static inline int verbs_fail(verbs_conn *conn) {
    return xp_conn_fail(&conn->base, &conn->base.ctx->error);
}

static inline int verbs_violation(verbs_conn *conn, const char *what) {
    return XP_CONN_FAIL(&conn->base, -EPROTO, "the peer broke the protocol with %s", what);
}

/* Providers return an errno, a negative one, or -1 with errno set. */
static inline bool verbs_failed(int rc) {
    if (rc && rc != -1) errno = rc < 0 ? -rc : rc;
    return rc != 0;
}

static inline uint32_t verbs_mtu_bytes(enum ibv_mtu mtu) {
    return 128U << mtu;
}

static inline uint64_t verbs_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint32_t verbs_power_of_two(uint64_t at_least) {
    uint32_t power = 1;
    while (power < at_least) power *= 2;
    return power;
}

#endif
