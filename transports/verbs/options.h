#ifndef XPORT_TRANSPORTS_VERBS_OPTIONS_H
#define XPORT_TRANSPORTS_VERBS_OPTIONS_H

#include "core/options.h"

#define VERBS_LANES_MAX 8U

typedef enum verbs_rndv { VERBS_RNDV_READ, VERBS_RNDV_WRITE } verbs_rndv;

/* options.c says what each means. */
typedef struct verbs_settings {
    uint64_t srq, srq_max, srq_buffer, srq_refill, srq_low;
    uint64_t eager_rdma, eager_rdma_size, eager_rdma_after, eager_rdma_peers;
    uint64_t rndv, rndv_chunk, qps, reads, windows;
    uint64_t inline_max, send_queue, signal_every, cq;
    uint64_t rnr_timer, rnr_retries, retries, ack_timeout;
} verbs_settings;

#endif
