/* Posting and polling, by an adapter's rules. Those about the peer hold when it is in this process.
 */
#include "tests/strict/layer.h"

#define FIRST_HALF_ID 0U /* of a split WRITE; the plugin never uses it */
#define TAIL 8U

static void claim_completion(const struct ibv_context *context) {
    strict_cq *const cq = strict_cq_on(context);
    strict_require(++cq->claimed <= cq->size, "the CQ would overrun if every request were flushed");
}

static strict_qp *queue_of(const struct ibv_qp *qp) {
    strict_qp *const queue = strict_find_qp(qp->qp_num);
    strict_require(queue != NULL, "no such queue pair");
    return queue;
}

static void claim_send(struct ibv_qp *qp, uint64_t id, bool read, unsigned flags) {
    strict_qp *const queue = queue_of(qp);
    strict_require(queue->posted - queue->freed < queue->cap.max_send_wr,
                   "the send queue is full: only a polled, signalled completion frees slots");
    strict_require(!strict_imitated.iwarp || !queue->passive || queue->receives_polled,
                   "on iWARP the connecting side sends first");
    claim_completion(qp->context);
    queue->requests[queue->posted++ % queue->cap.max_send_wr] = (strict_request){id, read};
    queue->reads += read;
    strict_require(queue->reads <= queue->reads_max, "more READs than max_rd_atomic");
    if (queue->reads > strict_seen.most_reads) strict_seen.most_reads = queue->reads;
    strict_seen.requests++;
    strict_seen.signalled += (flags & IBV_SEND_SIGNALED) != 0;
}

static void check_against_peer(strict_qp *queue, enum ibv_wr_opcode opcode) {
    const strict_qp *const peer = strict_find_qp(queue->peer);
    queue->messages += opcode == IBV_WR_SEND;
    if (!peer || peer->qp->state != IBV_QPS_RTS) return;
    strict_require(queue->reads <= peer->serves_max, "more READs than the peer serves");
    strict_require(!strict_imitated.iwarp || queue->messages <= peer->receives_posted,
                   "on iWARP a SEND must be sure of a receive buffer");
}

static void check_send(struct ibv_qp *qp, const struct ibv_send_wr *request) {
    const bool read = request->opcode == IBV_WR_RDMA_READ;
    const struct ibv_sge *const part = request->sg_list;
    claim_send(qp, request->wr_id, read, request->send_flags);
    check_against_peer(queue_of(qp), request->opcode);
    if (!request->num_sge) return;
    strict_require(request->num_sge == 1, "above max_send_sge");
    strict_require(part->length, "some adapters take a length of 0 for 2 GiB");
    strict_require(part->length <= strict_imitated.message_max, "above max_msg_sz");
    if (part->length > strict_seen.longest) strict_seen.longest = part->length;
    if (request->send_flags & IBV_SEND_INLINE) {
        strict_require(part->length <= queue_of(qp)->cap.max_inline_data, "above max_inline_data");
        return;
    }
    const int access = strict_access(part->lkey, part->addr, part->length);
    const int needed = strict_imitated.iwarp ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_LOCAL_WRITE;
    strict_require(!read || access & needed, "a READ's destination lacks access");
}

/* Places the last 8 bytes of a WRITE strictly before, or after, the rest. */
static int post_split(struct ibv_qp *qp, const struct ibv_send_wr *request) {
    struct ibv_send_wr halves[2] = {*request, *request};
    struct ibv_sge parts[2] = {*request->sg_list, *request->sg_list};
    struct ibv_send_wr *bad = NULL;
    const size_t tail = strict_imitated.placement == TAIL_LAST;
    parts[!tail].length -= TAIL;
    parts[tail].addr += parts[!tail].length;
    parts[tail].length = TAIL;
    halves[tail].wr.rdma.remote_addr += parts[!tail].length;
    halves[0].sg_list = &parts[0];
    halves[1].sg_list = &parts[1];
    halves[0].wr_id = FIRST_HALF_ID;
    halves[0].send_flags &= ~(unsigned)IBV_SEND_SIGNALED;
    halves[0].next = &halves[1];
    return strict_real.post_send(qp, halves, &bad);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
    LOCKED;
    strict_seen.doorbells++;
    strict_require(request != NULL, "nothing to post");
    for (const struct ibv_send_wr *each = request; each; each = each->next) check_send(qp, each);
    const bool split = strict_imitated.placement != AS_IT_COMES && !request->next &&
                       request->opcode == IBV_WR_RDMA_WRITE && request->num_sge &&
                       request->sg_list->length > TAIL;
    return split ? post_split(qp, request) : strict_real.post_send(qp, request, bad);
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) {
    LOCKED;
    strict_qp *const queue = queue_of(qp);
    for (const struct ibv_recv_wr *each = request; each; each = each->next) {
        strict_require(++queue->receives_posted - queue->receives_polled <= queue->cap.max_recv_wr,
                       "the receive queue is full");
        claim_completion(qp->context);
    }
    return strict_real.post_recv(qp, request, bad);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *request,
                         struct ibv_recv_wr **bad) {
    LOCKED;
    for (const struct ibv_recv_wr *each = request; each; each = each->next) {
        claim_completion(srq->context);
    }
    return strict_real.post_srq_recv(srq, request, bad);
}

/* How many sends, from the oldest, end with the one named `id`; 0 if it is not a send. */
static uint64_t sends_through(const strict_qp *queue, uint64_t id) {
    for (uint64_t i = queue->freed; i != queue->posted; i++) {
        if (queue->requests[i % queue->cap.max_send_wr].id == id) return i + 1 - queue->freed;
    }
    return 0;
}

static void take_completion(strict_cq *cq, struct ibv_wc *done) {
    strict_qp *const queue = strict_find_qp(done->qp_num);
    if (done->status != IBV_WC_SUCCESS) { /* the rest is undefined */
        *done = (struct ibv_wc){.wr_id = done->wr_id,
                                .status = done->status,
                                .qp_num = done->qp_num,
                                .opcode = IBV_WC_TSO,
                                .byte_len = UINT32_MAX};
    }
    if (!queue) return;
    const uint64_t sends = sends_through(queue, done->wr_id);
    for (uint64_t i = 0; i < sends; i++) {
        queue->reads -= queue->requests[queue->freed++ % queue->cap.max_send_wr].read;
    }
    cq->claimed -= sends ? (int64_t)sends : 1;
    queue->receives_polled += !sends;
}

static int poll_cq(struct ibv_cq *real, int most, struct ibv_wc *out) {
    LOCKED;
    strict_cq *const cq = strict_cq_on(real->context);
    int count = cq->held_count < most ? cq->held_count : most;
    memcpy(out, cq->held, (size_t)count * sizeof *out);
    cq->held_count -= count;
    memmove(cq->held, cq->held + count, (size_t)cq->held_count * sizeof *out);
    while (count < most && strict_real.poll_cq(real, 1, &out[count]) == 1) {
        count += out[count].wr_id != FIRST_HALF_ID;
    }
    for (int i = 0; i < count; i++) take_completion(cq, &out[i]);
    return count;
}

/* As mlx5 does when a queue pair is destroyed. */
void strict_discard_completions(const strict_qp *queue) {
    strict_cq *const cq = strict_cq_on(queue->qp->context);
    while (strict_real.poll_cq(cq->cq, 1, &cq->held[cq->held_count]) == 1) cq->held_count++;
    int kept = 0;
    for (int i = 0; i < cq->held_count; i++) {
        const struct ibv_wc done = cq->held[i];
        if (done.wr_id == FIRST_HALF_ID) continue;
        if (done.qp_num != queue->qp->qp_num) {
            cq->held[kept++] = done;
        } else {
            strict_require(!queue->qp->srq || sends_through(queue, done.wr_id),
                           "destroying the queue pair loses an SRQ buffer");
        }
    }
    cq->held_count = kept;
    cq->claimed -= (int64_t)(queue->posted - queue->freed);
    if (!queue->qp->srq) cq->claimed -= (int64_t)(queue->receives_posted - queue->receives_polled);
}

void strict_wrap_traffic(struct ibv_context_ops *ops) {
    ops->post_send = post_send;
    ops->post_recv = post_recv;
    ops->post_srq_recv = post_srq_recv;
    ops->poll_cq = poll_cq;
}
