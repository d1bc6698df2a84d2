/* Receive queues: the shared one, which grows under pressure, or one for each peer. */
#include "transports/verbs/verbs.h"

#define STAND_INS_MAX 63U
#define POST_BATCH 64U
#define OWN_REFILL_MAX 8U
/* Units outside the credit window that a peer can have on the way at once, besides two for each
 * offer: five of credits, three about rings, two BYEs, HELLO, PING and PONG. */
#define CONTROL_UNITS 13U

static int post_batch(verbs_ctx *ctx, verbs_rq *rq) {
    struct ibv_recv_wr requests[POST_BATCH];
    struct ibv_sge parts[POST_BATCH];
    struct ibv_recv_wr *bad = NULL;
    const uint32_t count = (uint32_t)verbs_min(verbs_rq_postable(rq), POST_BATCH);
    for (uint32_t i = 0; i < count; i++) {
        verbs_buffer *const buffer = verbs_pool_take(&rq->pool);
        buffer->post = ++rq->posts;
        parts[i] = (struct ibv_sge){(uintptr_t)buffer->data, ctx->buffer_size, buffer->lkey};
        requests[i] = (struct ibv_recv_wr){(uintptr_t)buffer,
                                           i + 1 < count ? &requests[i + 1] : NULL, &parts[i], 1};
    }
    rq->posted += count;
    ctx->counts.receive_refills++;
    return verbs_failed(rq->srq ? ibv_post_srq_recv(rq->srq, requests, &bad)
                                : ibv_post_recv(rq->qp, requests, &bad))
               ? xp_error_errno(&ctx->base.error, "cannot post receive buffers")
               : 0;
}

int verbs_rq_refill(verbs_ctx *ctx, verbs_rq *rq) {
    int rc = 0;
    while (verbs_rq_postable(rq) && rc == 0) rc = post_batch(ctx, rq);
    return rc;
}

static int add_buffers(verbs_ctx *ctx, verbs_rq *rq, uint32_t count, uint32_t refill_max) {
    const int rc = verbs_pool_grow(ctx, &rq->pool, count, ctx->buffer_size);
    if (rc) return rc;
    rq->depth += count;
    rq->refill = (uint32_t)verbs_min(refill_max, (rq->depth + 3) / 4);
    return verbs_rq_refill(ctx, rq);
}

static uint32_t low_mark(const verbs_ctx *ctx) {
    const uint32_t count = ctx->shared.depth;
    if (ctx->settings->srq_low == XP_AUTO) return (count + 3) / 4;
    return (uint32_t)verbs_min(ctx->settings->srq_low, count);
}

/* The event fires once. A device that has none still grows, by verbs_srq_consumed(). */
static void arm_limit(verbs_ctx *ctx) {
    ibv_modify_srq(ctx->shared.srq, &(struct ibv_srq_attr){.srq_limit = low_mark(ctx)},
                   IBV_SRQ_LIMIT);
    ctx->grown = false;
}

/* Most devices cannot resize an SRQ, so it is made at its full size and only the posts grow. */
int verbs_srq_open(verbs_ctx *ctx) {
    const verbs_settings *const settings = ctx->settings;
    /* Some devices keep one entry back, and some refuse a limit as large as the queue. */
    const uint32_t spare = 1 + (ctx->soft_roce ? STAND_INS_MAX : 0);
    struct ibv_srq_init_attr wanted = {
        .attr = {.max_wr = (uint32_t)settings->srq_max + spare, .max_sge = 1}};
    ctx->shared.srq = ibv_create_srq(ctx->pd, &wanted);
    if (!ctx->shared.srq) return verbs_allocation_failed(ctx, "the shared receive queue", 0);
    const int rc =
        add_buffers(ctx, &ctx->shared, (uint32_t)settings->srq, (uint32_t)settings->srq_refill);
    if (rc) return rc;
    ctx->counts.srq_low_water = ctx->shared.posted;
    arm_limit(ctx);
    return 0;
}

void verbs_srq_close(verbs_ctx *ctx) {
    if (ctx->shared.srq) ibv_destroy_srq(ctx->shared.srq);
    verbs_pool_free(ctx, &ctx->shared.pool);
    ctx->shared = (verbs_rq){0};
}

static void grow(verbs_ctx *ctx) {
    verbs_settings *const settings = ctx->settings;
    const uint32_t count = ctx->shared.depth;
    const uint32_t more = (uint32_t)verbs_min(count, settings->srq_max - count);
    if (!more) return;
    if (add_buffers(ctx, &ctx->shared, more, (uint32_t)settings->srq_refill) == 0) {
        ctx->counts.srq_growths++;
        ctx->grown = true;
    } else if (ctx->shared.depth == count) {
        settings->srq_max = count; /* no memory: this is as deep as it gets, and is so reported */
    } else {
        verbs_fail_all(ctx, &ctx->base.error);
    }
}

/* `count` is all that one poll found, so what is left is what the device really had. */
void verbs_srq_consumed(verbs_ctx *ctx, uint32_t count) {
    ctx->shared.posted -= (uint32_t)verbs_min(count, ctx->shared.posted);
    if (ctx->shared.posted >= ctx->counts.srq_low_water && ctx->shared.posted >= low_mark(ctx))
        return;
    ctx->counts.srq_low_water = verbs_min(ctx->counts.srq_low_water, ctx->shared.posted);
    if (ctx->shared.posted < low_mark(ctx)) grow(ctx);
}

void verbs_srq_limit_reached(verbs_ctx *ctx) {
    ctx->counts.srq_limit_events++;
    verbs_cq_progress(ctx);
    if (!ctx->grown) grow(ctx);
    if (verbs_rq_refill(ctx, &ctx->shared)) verbs_fail_all(ctx, &ctx->base.error);
    arm_limit(ctx);
}

static void replace_lost(verbs_ctx *ctx) {
    verbs_rq *const rq = &ctx->shared;
    const uint32_t held = rq->posted + rq->pool.free_count;
    if (held < rq->depth) verbs_pool_grow(ctx, &rq->pool, rq->depth - held, ctx->buffer_size);
    if (verbs_rq_refill(ctx, rq)) verbs_fail_all(ctx, &ctx->base.error);
}

/* Soft-RoCE drops the buffer of a half-received message, with no completion, when its queue pair
 * fails. It takes buffers in order, so the loss shows once a later one completes. Until then,
 * stand-ins are posted, but only if more than half of the queue is in doubt. */
void verbs_srq_suspect_loss(verbs_ctx *ctx) {
    verbs_rq *const rq = &ctx->shared;
    if (!ctx->soft_roce || !rq->srq) return;
    ctx->suspect_posts = rq->posts;
    if (++ctx->suspects <= rq->depth / 2 || ctx->stand_ins == STAND_INS_MAX) return;
    ctx->stand_ins++;
    rq->posted -= rq->posted > 0;
    replace_lost(ctx);
}

static uint64_t oldest_in(const xp_list *conns, uint64_t oldest) {
    XP_LIST_EACH(node, conns)
    oldest = verbs_min(oldest, XP_CONTAINER(node, verbs_conn, node)->past_post);
    return oldest;
}

/* A buffer that was overtaken may only be slow, so it is replaced, and reused only once every
 * connection is past it. */
void verbs_srq_audit(verbs_ctx *ctx) {
    if (ctx->latest_completed <= ctx->suspect_posts) return;
    ctx->suspects = 0;
    ctx->stand_ins = 0;
    verbs_pool_reclaim(&ctx->shared.pool,
                       oldest_in(&ctx->conns, oldest_in(&ctx->leaving, ctx->suspect_posts)));
    ctx->shared.posted = verbs_pool_posted_after(&ctx->shared.pool, ctx->suspect_posts);
    replace_lost(ctx);
}

/* Enough for all that the peer may send, since on iWARP a missing buffer ends the connection. */
uint32_t verbs_own_rq_depth(const verbs_ctx *ctx) {
    return ctx->base.window + 2 * ctx->base.offers_max + CONTROL_UNITS + OWN_REFILL_MAX;
}

int verbs_own_rq_open(verbs_conn *conn) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    conn->rq.qp = conn->lanes[0].qp;
    return add_buffers(ctx, &conn->rq, verbs_own_rq_depth(ctx),
                       (uint32_t)verbs_min(ctx->settings->srq_refill, OWN_REFILL_MAX));
}
