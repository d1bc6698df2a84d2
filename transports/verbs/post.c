/* Posting sends, and the three things that they use up: send-queue slots, completion-queue entries
 * (an unsignalled request makes one too when it is flushed) and send buffers.
 *
 * All three come back only when a later signalled request on the same queue pair completes. Until
 * one is posted they are "uncovered". The last two are shared by all peers, and none may hold more
 * of either than is left free, so a stalled peer cannot starve the rest. */
#include "transports/verbs/verbs.h"

#define UNCOVERED_BUFFERS_MAX 32U
#define FORCED_SIGNALS_PER_COVER 32U
#define STARVED_BUFFERS 8U

static inline verbs_slot *slot_of(const verbs_ctx *ctx, const verbs_lane *lane, uint32_t index) {
    return &lane->slots[index & ctx->slot_mask];
}

static void note_covered(verbs_ctx *ctx, verbs_lane *lane) {
    ctx->uncovered_requests -= lane->posted - lane->signalled;
    ctx->uncovered_buffers -= lane->uncovered_buffers;
    lane->uncovered_buffers = 0;
    lane->signalled = lane->posted;
    xp_list_remove(&lane->uncovered);
}

/* Returns the request's wr_id. It comes before the post, so that little must outlive that call. */
static XP_INLINE uint64_t book(verbs_ctx *ctx, verbs_lane *lane, verbs_slot slot, bool signalled) {
    *slot_of(ctx, lane, lane->posted++) = slot;
    ctx->cq_free -= slot.claims;
    ctx->uncovered_requests++;
    ctx->counts.work_requests++;
    if (signalled) {
        ctx->counts.signalled++;
        note_covered(ctx, lane);
    } else {
        xp_list_join(&ctx->uncovered, &lane->uncovered);
    }
    return (uint64_t)lane->posted << 1 | VERBS_SEND_ID;
}

static XP_COLD int post_failed(verbs_lane *lane) {
    return XP_CONN_FAIL_ERRNO(&lane->conn->base, "cannot post a send");
}

static XP_INLINE int post(verbs_ctx *ctx, verbs_lane *lane, struct ibv_send_wr *request,
                          verbs_slot slot) {
    struct ibv_send_wr *bad = NULL;
    request->wr_id = book(ctx, lane, slot, request->send_flags & IBV_SEND_SIGNALED);
    return verbs_failed(ibv_post_send(lane->qp, request, &bad)) ? post_failed(lane) : 0;
}

/* An empty WRITE needs no key and no receive buffer. A slot and an entry are kept for one. */
static void cover(verbs_lane *lane) {
    if (lane->signalled != lane->completed || lane->posted == lane->signalled ||
        !xp_conn_alive(&lane->conn->base)) {
        return;
    }
    struct ibv_send_wr request = {.opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
    post(verbs_ctx_of(lane->conn), lane, &request, (verbs_slot){0});
}

void verbs_wait_for_room(verbs_conn *conn) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    ctx->counts.send_stalls += xp_list_empty(&conn->waiting);
    xp_list_join(&ctx->waiting, &conn->waiting);
}

static inline bool has_room(const verbs_ctx *ctx, const verbs_lane *lane, uint32_t requests,
                            uint32_t len) {
    const uint32_t held = lane->posted - lane->completed + requests;
    return held < ctx->settings->send_queue && held <= ctx->cq_free &&
           (len <= ctx->settings->inline_max || lane->conn->buffers < ctx->staging.free_count);
}

static __attribute__((cold)) int stall(verbs_lane *lane) {
    cover(lane);
    verbs_wait_for_room(lane->conn);
    return -EAGAIN;
}

/* If there is none, the connection is resumed when there may be. */
bool verbs_lane_has_room(verbs_lane *lane, uint32_t requests, uint32_t len) {
    return has_room(verbs_ctx_of(lane->conn), lane, requests, len) || !stall(lane);
}

/* While peers that have gone quiet hold too much, signal everything, and now and then reclaim. */
static __attribute__((cold)) bool force_signal(verbs_ctx *ctx, const verbs_lane *lane) {
    if (++ctx->forced_signals % FORCED_SIGNALS_PER_COVER || xp_list_empty(&ctx->uncovered))
        return true;
    verbs_lane *const oldest = XP_CONTAINER(ctx->uncovered.next, verbs_lane, uncovered);
    xp_list_remove(&oldest->uncovered);
    xp_list_append(&ctx->uncovered, &oldest->uncovered);
    if (oldest != lane) cover(oldest);
    return true;
}

static inline bool signal_due(verbs_ctx *ctx, const verbs_lane *lane) {
    if (lane->posted - lane->signalled + 1 >= ctx->settings->signal_every) return true;
    return (ctx->uncovered_buffers > UNCOVERED_BUFFERS_MAX ||
            ctx->uncovered_requests > ctx->cq_free) &&
           force_signal(ctx, lane);
}

static inline verbs_buffer *take_buffer(verbs_ctx *ctx, verbs_conn *conn, uint32_t len) {
    if (XP_LIKELY(len <= ctx->settings->inline_max)) return NULL;
    conn->buffers++;
    conn->lanes[0].uncovered_buffers++;
    ctx->uncovered_buffers++;
    return verbs_pool_take(&ctx->staging);
}

static inline uint8_t *bytes_of(verbs_ctx *ctx, const verbs_buffer *buffer) {
    return buffer ? buffer->data : ctx->inline_data;
}

/* A WRITE's destination is already in the context's request. */
static XP_INLINE int post_bytes(verbs_ctx *ctx, verbs_conn *conn, verbs_buffer *buffer,
                                uint32_t len, enum ibv_wr_opcode opcode) {
    verbs_lane *const lane = conn->lanes;
    ctx->part = (struct ibv_sge){(uintptr_t)bytes_of(ctx, buffer), len, buffer ? buffer->lkey : 0};
    struct ibv_send_wr *const request = &ctx->request;
    const unsigned flags =
        (buffer ? 0U : IBV_SEND_INLINE) | (signal_due(ctx, lane) ? IBV_SEND_SIGNALED : 0U);
    request->opcode = opcode;
    request->send_flags = flags;
    ctx->counts.sent_inline += !buffer;
    return post(ctx, lane, request, (verbs_slot){.buffer = buffer, .claims = true});
}

int verbs_post_unit(verbs_conn *conn, xp_header header, const void *body) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    const uint32_t len = XP_HEADER_SIZE + xp_header_len(header);
    if (!has_room(ctx, conn->lanes, 1, len)) return stall(conn->lanes);
    verbs_buffer *const buffer = take_buffer(ctx, conn, len);
    uint8_t *const bytes = bytes_of(ctx, buffer);
    xp_store64(bytes, header);
    xp_copy_small(bytes + XP_HEADER_SIZE, body, xp_header_len(header));
    return post_bytes(ctx, conn, buffer, len, IBV_WR_SEND);
}

int verbs_post_control(verbs_conn *conn, verbs_unit_kind kind, const void *body, uint32_t len) {
    return verbs_post_unit(conn, xp_header_make(kind, len, 0, 0), body);
}

static __attribute__((noinline)) int post_record(verbs_conn *conn, xp_header header,
                                                 const void *body, uint32_t size) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    verbs_ring_out *const ring = &conn->ring_out;
    if (!has_room(ctx, conn->lanes, 1, size)) return stall(conn->lanes);
    verbs_buffer *const buffer = take_buffer(ctx, conn, size);
    ctx->request.wr.rdma.remote_addr = ring->address + (ring->position & (ring->size - 1));
    ctx->request.wr.rdma.rkey = ring->rkey;
    verbs_record_write(bytes_of(ctx, buffer), header, body, ring->seal, ring->position);
    ring->position += size;
    ring->marks[ring->next_mark++ & ring->mark_mask] =
        (verbs_ring_mark){(uint32_t)ring->position, xp_header_seq(header)};
    const int rc = post_bytes(ctx, conn, buffer, size, IBV_WR_RDMA_WRITE);
    if (rc == 0) ctx->base.totals.sent_ring += ctx->base.unit_messages;
    return rc;
}

static __attribute__((noinline)) int send_past_full_ring(verbs_conn *conn, xp_header header,
                                                         const void *body, uint32_t size) {
    if (verbs_ring_make_room(conn, size)) return post_record(conn, header, body, size);
    const int rc = verbs_post_unit(conn, header, body);
    verbs_ctx_of(conn)->counts.ring_fallbacks += rc == 0;
    return rc;
}

int verbs_send(xp_conn *base, xp_header header, const void *body, xp_op *op) {
    (void)op;
    verbs_conn *const conn = (verbs_conn *)base;
    const uint32_t size = verbs_record_size(xp_header_len(header));
    if (size > conn->ring_out.record_max || xp_header_kind(header) > XP_UNIT_PACK) {
        return verbs_post_unit(conn, header, body);
    }
    return verbs_ring_has_room(&conn->ring_out, size)
               ? post_record(conn, header, body, size)
               : send_past_full_ring(conn, header, body, size);
}

int verbs_post_chunk(verbs_lane *lane, struct ibv_send_wr *request, verbs_op *op) {
    request->send_flags = IBV_SEND_SIGNALED;
    lane->chunks++;
    op->requests++;
    return post(verbs_ctx_of(lane->conn), lane, request,
                (verbs_slot){.op = op, .chunk = true, .claims = true});
}

/* With `op`, it is signalled and counts among that operation's requests. */
int verbs_post_bind(verbs_lane *lane, struct ibv_mw *window, const struct ibv_mw_bind_info *range,
                    verbs_op *op) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    const bool signalled = op || signal_due(ctx, lane);
    const uint64_t id = book(ctx, lane, (verbs_slot){.op = op, .claims = true}, signalled);
    struct ibv_mw_bind bind = {id, signalled ? IBV_SEND_SIGNALED : 0U, *range};
    if (op) op->requests++;
    return verbs_failed(ibv_bind_mw(lane->qp, window, &bind)) ? post_failed(lane) : 0;
}

void verbs_lane_completed(verbs_lane *lane, uint32_t through) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    while (lane->completed != through) {
        const verbs_slot *const slot = slot_of(ctx, lane, lane->completed++);
        ctx->cq_free += slot->claims;
        if (slot->buffer) {
            verbs_pool_give(&ctx->staging, slot->buffer);
            lane->conn->buffers--;
        } else if (slot->op) {
            slot->op->requests--;
            lane->chunks -= slot->chunk;
        }
    }
    ctx->room_freed = true;
}

/* The queue pair is destroyed, so all that it held is free. */
void verbs_lane_forget(verbs_lane *lane) {
    note_covered(verbs_ctx_of(lane->conn), lane);
    verbs_lane_completed(lane, lane->posted);
}

/* Enough stalled peers can hold every buffer between them; only then does the pool grow. */
static void relieve_starvation(verbs_ctx *ctx) {
    if (ctx->staging.free_count) return;
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
    if (!ctx->starved_since_ns) ctx->starved_since_ns = now;
    if (now - ctx->starved_since_ns < VERBS_STARVED) return;
    ctx->starved_since_ns = 0;
    ctx->room_freed =
        verbs_pool_grow(ctx, &ctx->staging, STARVED_BUFFERS, verbs_staging_size(ctx)) == 0;
}

void verbs_resume_waiting(verbs_ctx *ctx) {
    relieve_starvation(ctx);
    if (!ctx->room_freed) return;
    ctx->room_freed = false;
    if (ctx->staging.free_count) ctx->starved_since_ns = 0;
    xp_list pass;
    xp_list_take(&pass, &ctx->waiting);
    while (!xp_list_empty(&pass)) {
        verbs_conn *const conn = XP_CONTAINER(pass.next, verbs_conn, waiting);
        xp_list_remove(&conn->waiting);
        verbs_ring_send_due(conn);
        verbs_rendezvous_advance(conn);
        xp_conn_wake(&conn->base);
    }
}
