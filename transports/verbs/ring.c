/* Eager-RDMA: who gets a ring, reading it, and stopping it so that the receiver can sleep.
 *
 * A WRITE raises no completion at the receiver. So before it sleeps it asks the sender to go back
 * to the receive queue, and only naps until the answer comes. The ring must then be earned again.
 */
#include <stdlib.h>

#include "transports/verbs/verbs.h"

#define RECORD_SHARE 8U /* a record takes at most this part of a ring */
#define RING_MIN 1024U
#define RECORDS_PER_TURN 256
#define NAP_MIN (50 * XP_MICROSECOND)
#define NAP_MAX (20 * XP_MILLISECOND)

enum { AT_ADDRESS = 0, AT_KEY = 8, AT_SIZE = 12, AT_SEAL = 16, GRANT_SIZE = 20 };

static uint32_t own_size(const verbs_conn *conn) {
    return (uint32_t)verbs_ctx_of(conn)->settings->eager_rdma_size;
}

static void owe(verbs_conn *conn, verbs_unit_kind kind) {
    conn->due |= 1U << kind;
    verbs_ring_send_due(conn);
}

void verbs_ring_send_due(verbs_conn *conn) {
    while (conn->due && xp_conn_alive(&conn->base)) {
        const verbs_unit_kind kind = (verbs_unit_kind)__builtin_ctz(conn->due);
        uint8_t grant[GRANT_SIZE] = {0};
        if (kind == VERBS_RING_GRANT) {
            xp_store64(grant + AT_ADDRESS, (uintptr_t)conn->ring_in.region->addr);
            xp_store32(grant + AT_KEY, conn->ring_in.region->rkey);
            xp_store32(grant + AT_SIZE, own_size(conn));
            xp_store32(grant + AT_SEAL, conn->ring_in.seal);
        }
        if (verbs_post_control(conn, kind, grant, kind == VERBS_RING_GRANT ? GRANT_SIZE : 0))
            return;
        conn->due &= conn->due - 1;
    }
}

/* ---- The receiver ---- */

static bool create_ring(verbs_conn *conn) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    verbs_ring_in *const ring = &conn->ring_in;
    if (ctx->counts.rings >= ctx->settings->eager_rdma_peers) return false;
    /* Never relaxed ordering, which would void the device's promise and WRITE-before-SEND. */
    ring->region = verbs_map(ctx, own_size(conn) + own_size(conn) / RECORD_SHARE,
                             IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    if (!ring->region) {
        ctx->settings->eager_rdma_peers = ctx->counts.rings; /* no memory for more; so reported */
        return false;
    }
    const int in_order = ibv_query_qp_data_in_order(conn->lanes[0].qp, IBV_WR_RDMA_WRITE, 0);
    ring->seal = in_order == 1 ? VERBS_SEAL_FLAG : VERBS_SEAL_HASH;
    ctx->counts.rings++;
    ctx->counts.rings_in_order += ring->seal == VERBS_SEAL_FLAG;
    return true;
}

void verbs_ring_earn(verbs_conn *conn, uint32_t len) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    verbs_ring_in *const ring = &conn->ring_in;
    if (ring->state != RING_IDLE || !ctx->settings->eager_rdma ||
        verbs_record_size(len) > own_size(conn) / RECORD_SHARE ||
        conn->base.state != XP_CONN_OPEN) {
        return;
    }
    if (ring->earned_since != ctx->base.totals.sleeps) ring->earned = 0;
    ring->earned_since = ctx->base.totals.sleeps;
    if (++ring->earned < ctx->settings->eager_rdma_after) return;
    ring->earned = 0;
    if (!ring->region && !create_ring(conn)) return;
    ring->next = (uint8_t *)ring->region->addr + (ring->position & (own_size(conn) - 1));
    ring->state = RING_ACTIVE;
    xp_list_append(&ctx->polled_rings, &ring->polled);
    owe(conn, VERBS_RING_GRANT);
}

/* A record stays in the ring until the units before it have come by the receive queue. */
static inline xp_header next_record(const verbs_conn *conn) {
    const verbs_ring_in *const ring = &conn->ring_in;
    if (!verbs_record_begun(ring->next)) return 0;
    const xp_header header =
        verbs_record_read(ring->next, own_size(conn) / RECORD_SHARE, ring->seal, ring->position);
    return xp_header_seq(header) == conn->base.rx.arrived ? header : 0;
}

/* The credit that lets the sender reuse a record's bytes leaves only after they are zeroed here. */
static inline void take_record(verbs_conn *conn, xp_header header) {
    verbs_ring_in *const ring = &conn->ring_in;
    const uint32_t size = verbs_record_size(xp_header_len(header));
    const uint32_t half = own_size(conn) / 2;
    if ((ring->position ^ (ring->position + size)) & half) conn->base.rx.credit_now = true;
    xp_conn_deliver(&conn->base, header, ring->next + XP_HEADER_SIZE);
    memset(ring->next, 0, size);
    ring->position += size;
    ring->next = (uint8_t *)ring->region->addr + (ring->position & (2 * half - 1));
}

static inline void drain(verbs_conn *conn, uint32_t most) {
    for (xp_header header = 0; most && (header = next_record(conn)); most--)
        take_record(conn, header);
}

/* Takes every record that was written before the unit in hand; the credits bound them. */
void verbs_ring_drain(verbs_conn *conn) {
    if (!xp_list_empty(&conn->ring_in.polled)) drain(conn, conn->base.window);
}

void verbs_rings_poll(verbs_ctx *ctx) {
    XP_LIST_EACH(node, &ctx->polled_rings) {
        drain(XP_CONTAINER(node, verbs_conn, ring_in.polled), RECORDS_PER_TURN);
    }
}

int verbs_rings_arm(verbs_ctx *ctx, uint64_t *within_ns) {
    if (xp_list_empty(&ctx->polled_rings)) return 0;
    XP_LIST_EACH(node, &ctx->polled_rings) {
        if (next_record(XP_CONTAINER(node, verbs_conn, ring_in.polled))) return -EAGAIN;
    }
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
    XP_LIST_EACH(node, &ctx->polled_rings) {
        verbs_conn *const conn = XP_CONTAINER(node, verbs_conn, ring_in.polled);
        if (conn->ring_in.state != RING_ACTIVE) continue;
        conn->ring_in.state = RING_STOPPING;
        ctx->stopped_at_ns = now;
        owe(conn, VERBS_RING_STOP);
    }
    /* A sender that is busy elsewhere does not answer, and may yet write before it has read. */
    *within_ns =
        verbs_min(*within_ns, verbs_min(NAP_MIN + (now - ctx->stopped_at_ns) / 4, NAP_MAX));
    return 0;
}

/* ---- The sender ---- */

bool verbs_ring_make_room(verbs_conn *conn, uint32_t size) {
    verbs_ring_out *const ring = &conn->ring_out;
    const xp_sender *const tx = &conn->base.tx;
    const uint16_t acked = tx->acked;
    const uint16_t in_flight = (uint16_t)(tx->seq - acked);
    for (; ring->first_mark != ring->next_mark; ring->first_mark++) {
        const verbs_ring_mark *const mark = &ring->marks[ring->first_mark & ring->mark_mask];
        if ((uint16_t)(mark->seq - acked) < in_flight) break;
        ring->freed = mark->end;
    }
    return verbs_ring_has_room(ring, size);
}

static void take_grant(verbs_conn *conn, const uint8_t *body, uint32_t len) {
    const verbs_ctx *const ctx = verbs_ctx_of(conn);
    verbs_ring_out *const ring = &conn->ring_out;
    const uint32_t size = len == GRANT_SIZE ? xp_load32(body + AT_SIZE) : 0;
    if (size < RING_MIN || size & (size - 1) || xp_load32(body + AT_SEAL) > VERBS_SEAL_FLAG) {
        xp_conn_violation(&conn->base, "a bad ring");
        return;
    }
    if (!ring->marks && ctx->settings->eager_rdma) {
        ring->mark_mask = verbs_power_of_two(2 * (uint64_t)conn->base.window) - 1;
        ring->marks = calloc((size_t)ring->mark_mask + 1, sizeof *ring->marks);
    }
    if (!ring->marks) return;
    ring->address = xp_load64(body + AT_ADDRESS);
    ring->rkey = xp_load32(body + AT_KEY);
    ring->seal = (verbs_seal)xp_load32(body + AT_SEAL);
    ring->size = size;
    ring->record_max = (uint32_t)verbs_min(size / RECORD_SHARE, conn->message_max);
}

void verbs_ring_control(verbs_conn *conn, xp_header header, const uint8_t *body) {
    const uint32_t kind = xp_header_kind(header);
    if (kind == VERBS_RING_GRANT) {
        take_grant(conn, body, xp_header_len(header));
    } else if (kind == VERBS_RING_STOP) {
        conn->ring_out.record_max = 0;
        owe(conn, VERBS_RING_STOPPED);
    } else if (conn->ring_in.state == RING_STOPPING) {
        verbs_ring_drain(conn);
        conn->ring_in.state = RING_IDLE;
        xp_list_remove(&conn->ring_in.polled);
    } else {
        xp_conn_violation(&conn->base, "the stop of a ring that it was not asked to stop");
    }
}

void verbs_ring_close(verbs_conn *conn) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    free(conn->ring_out.marks);
    if (!conn->ring_in.region) return;
    verbs_unmap(ctx, conn->ring_in.region);
    ctx->counts.rings--;
    ctx->counts.rings_in_order -= conn->ring_in.seal == VERBS_SEAL_FLAG;
}
