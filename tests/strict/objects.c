/* Queues and the like: made within the device's limits, counted, and tracked for traffic.c. */
#include <rdma/rdma_cma.h>
#include <stdlib.h>

#include "tests/strict/layer.h"

#define REAL_CQ_MAX 32767

static xp_list qps = {&qps, &qps};
static xp_list cqs = {&cqs, &cqs};

strict_qp *strict_find_qp(uint32_t number) {
    XP_LIST_EACH(node, &qps) {
        strict_qp *const queue = XP_CONTAINER(node, strict_qp, node);
        if (queue->qp->qp_num == number) return queue;
    }
    return NULL;
}

/* The plugin has one CQ on each handle of a device. */
strict_cq *strict_cq_on(const struct ibv_context *context) {
    xp_list *node = cqs.next;
    while (node != &cqs && XP_CONTAINER(node, strict_cq, node)->cq->context != context)
        node = node->next;
    strict_require(node != &cqs, "there is no completion queue");
    return XP_CONTAINER(node, strict_cq, node);
}

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    return strict_refuses(CALLER) ? NULL : strict_made(REAL(ibv_alloc_pd)(context), CALLER);
}

EXPORT int ibv_dealloc_pd(struct ibv_pd *pd) {
    return strict_gone(pd, REAL(ibv_dealloc_pd)(pd));
}

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    return strict_refuses(CALLER) ? NULL
                                  : strict_made(REAL(ibv_create_comp_channel)(context), CALLER);
}

EXPORT int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    return strict_gone(channel, REAL(ibv_destroy_comp_channel)(channel));
}

EXPORT struct rdma_event_channel *rdma_create_event_channel(void) {
    return strict_refuses(CALLER) ? NULL : strict_made(REAL(rdma_create_event_channel)(), CALLER);
}

EXPORT void rdma_destroy_event_channel(struct rdma_event_channel *channel) {
    REAL(rdma_destroy_event_channel)(channel);
    strict_gone(channel, 0);
}

EXPORT int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context,
                          enum rdma_port_space ps) {
    return strict_refuses(CALLER) ? -1 : REAL(rdma_create_id)(channel, id, context, ps);
}

EXPORT int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *conn_param) {
    LOCKED;
    strict_qp *const queue = strict_find_qp(conn_param->qp_num);
    if (queue) queue->passive = true;
    return REAL(rdma_accept)(id, conn_param);
}

/* The real queues are larger, since a WRITE may be split in two. */
EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
                                    struct ibv_comp_channel *channel, int comp_vector) {
    LOCKED;
    strict_require(cqe <= (int)strict_imitated.cq_max, "the CQ is above max_cqe");
    if (strict_refuses(CALLER)) return NULL;
    const int size = 2 * cqe < REAL_CQ_MAX ? 2 * cqe : REAL_CQ_MAX;
    strict_cq *const queue = calloc(1, sizeof *queue + (size_t)size * sizeof *queue->held);
    strict_require(queue != NULL, "out of memory");
    queue->cq = REAL(ibv_create_cq)(context, size, cq_context, channel, comp_vector);
    queue->size = cqe;
    xp_list_append(&cqs, &queue->node);
    return strict_made(queue->cq, CALLER);
}

EXPORT int ibv_destroy_cq(struct ibv_cq *cq) {
    LOCKED;
    strict_cq *const queue = strict_cq_on(cq->context);
    xp_list_remove(&queue->node);
    free(queue);
    return strict_gone(cq, REAL(ibv_destroy_cq)(cq));
}

EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr) {
    strict_require(!strict_imitated.no_srq, "there is no SRQ");
    return strict_refuses(CALLER) ? NULL
                                  : strict_made(REAL(ibv_create_srq)(pd, srq_init_attr), CALLER);
}

EXPORT int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *srq_attr, int srq_attr_mask) {
    strict_require(!(srq_attr_mask & IBV_SRQ_MAX_WR), "an SRQ cannot be resized");
    return REAL(ibv_modify_srq)(srq, srq_attr, srq_attr_mask);
}

EXPORT int ibv_destroy_srq(struct ibv_srq *srq) {
    return strict_gone(srq, REAL(ibv_destroy_srq)(srq));
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr) {
    LOCKED;
    const struct ibv_qp_cap cap = qp_init_attr->cap;
    strict_require(cap.max_send_wr <= strict_imitated.queue_max &&
                       cap.max_recv_wr <= strict_imitated.queue_max,
                   "a queue is above max_qp_wr");
    errno = EINVAL;
    if (cap.max_inline_data > strict_imitated.inline_max || strict_refuses(CALLER)) return NULL;
    struct ibv_qp_init_attr larger = *qp_init_attr;
    larger.cap.max_send_wr *= 2;
    strict_qp *const queue = calloc(1, sizeof *queue + cap.max_send_wr * sizeof *queue->requests);
    strict_require(queue != NULL, "out of memory");
    queue->cap = cap;
    queue->qp = REAL(ibv_create_qp)(pd, &larger);
    strict_require(queue->qp != NULL, "the real device refused a queue pair");
    xp_list_append(&qps, &queue->node);
    return strict_made(queue->qp, CALLER);
}

EXPORT int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask) {
    LOCKED;
    strict_qp *const queue = strict_find_qp(qp->qp_num);
    strict_require(queue != NULL, "no such queue pair");
    if (attr_mask & IBV_QP_DEST_QPN) queue->peer = attr->dest_qp_num;
    if (attr_mask & IBV_QP_MAX_QP_RD_ATOMIC) queue->reads_max = attr->max_rd_atomic;
    if (attr_mask & IBV_QP_MAX_DEST_RD_ATOMIC) queue->serves_max = attr->max_dest_rd_atomic;
    if (attr_mask & IBV_QP_MIN_RNR_TIMER) strict_seen.rnr_timer = attr->min_rnr_timer;
    if (attr_mask & IBV_QP_TIMEOUT) strict_seen.ack_timeout = attr->timeout;
    if (attr_mask & IBV_QP_RETRY_CNT) strict_seen.retries = attr->retry_cnt;
    if (attr_mask & IBV_QP_RNR_RETRY) strict_seen.rnr_retries = attr->rnr_retry;
    strict_require(queue->serves_max <= strict_imitated.reads_served, "above max_qp_rd_atom");
    return REAL(ibv_modify_qp)(qp, attr, attr_mask);
}

EXPORT int ibv_destroy_qp(struct ibv_qp *qp) {
    LOCKED;
    strict_qp *const queue = strict_find_qp(qp->qp_num);
    strict_require(queue != NULL, "no such queue pair");
    strict_discard_completions(queue);
    xp_list_remove(&queue->node);
    free(queue);
    return strict_gone(qp, REAL(ibv_destroy_qp)(qp));
}
