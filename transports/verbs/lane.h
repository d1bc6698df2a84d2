/* Queue pairs (lane.c), and posting to them (post.c). */
#ifndef XPORT_TRANSPORTS_VERBS_LANE_H
#define XPORT_TRANSPORTS_VERBS_LANE_H

#include "transports/verbs/memory.h"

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

#endif
