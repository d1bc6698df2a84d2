/* The verbs backend's connection and context. docs/verbs.md describes the protocols. */
#ifndef XPORT_TRANSPORTS_VERBS_VERBS_H
#define XPORT_TRANSPORTS_VERBS_VERBS_H

#include "core/clock.h"
#include "transports/verbs/lane.h"
#include "transports/verbs/rendezvous.h"
#include "transports/verbs/ring.h"
#include "transports/verbs/srq.h"

#define VERBS_INLINE_MAX 4096U
#define VERBS_POLL_MAX 1024
#define VERBS_BUCKETS 1024U
#define VERBS_SEND_ID 1U /* set in a send's wr_id; a receive's is an aligned pointer */
#define VERBS_STARVED (200 * XP_MILLISECOND)
#define VERBS_DRAIN_GRACE (20 * XP_MILLISECOND)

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
    uint32_t stand_ins;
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
