/* The two ends of an eager-RDMA ring. */
#ifndef XPORT_TRANSPORTS_VERBS_RING_H
#define XPORT_TRANSPORTS_VERBS_RING_H

#include "transports/verbs/base.h"
#include "transports/verbs/record.h"

typedef enum verbs_ring_state {
    RING_IDLE, /* not earned yet, or stopped */
    RING_ACTIVE,
    RING_STOPPING,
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

#endif
