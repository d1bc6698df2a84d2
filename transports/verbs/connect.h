/* What the two ends of a connection share while it is set up. */
#ifndef XPORT_TRANSPORTS_VERBS_CONNECT_H
#define XPORT_TRANSPORTS_VERBS_CONNECT_H

#include "transports/verbs/verbs.h"

#define REASON_MAX 148U /* what an InfiniBand rejection carries */

typedef struct introduction {
    uint64_t token;
    uint32_t lane;
    uint32_t lanes;
    uint32_t message_max;
    uint32_t reads_max;
    uint32_t serves_max;
} introduction;

/* What we need of an event, which must be acknowledged before its id can be destroyed. */
typedef struct cm_event {
    enum rdma_cm_event_type type;
    struct rdma_cm_id *id;
    int status;
    uint8_t data[REASON_MAX];
} cm_event;

int verbs_introduce(verbs_lane *lane, int (*send)(struct rdma_cm_id *, struct rdma_conn_param *));
int verbs_read_introduction(verbs_ctx *ctx, const uint8_t *data, introduction *out);
void verbs_meet(verbs_conn *conn, const introduction *peer);
verbs_conn *verbs_adopt(xp_conn *base);
int verbs_take_device(verbs_conn *conn, struct rdma_cm_id *id);
int verbs_on_address(verbs_lane *lane);
int verbs_on_route(verbs_lane *lane);
int verbs_on_answer(verbs_lane *lane, const cm_event *event);
int verbs_on_rejected(verbs_ctx *ctx, const cm_event *event);
void verbs_on_request(verbs_ctx *ctx, const cm_event *event);

#endif
