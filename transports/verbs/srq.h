/* Receive queues. */
#ifndef XPORT_TRANSPORTS_VERBS_SRQ_H
#define XPORT_TRANSPORTS_VERBS_SRQ_H

#include "transports/verbs/memory.h"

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

#endif
