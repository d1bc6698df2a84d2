/* Connecting, through librdmacm. Lanes come up one after another; each exchanges an introduction
 * in the connection manager's private data. */
#include "transports/verbs/connect.h"

#define MAGIC 0x31767078U /* "xpv1" */
#define EVENTS_PER_TURN 64

enum {
    AT_LANE = 4,
    AT_TOKEN = 8,
    AT_LANES = 16,
    AT_MESSAGE = 20,
    AT_READS = 24,
    AT_SERVES = 28,
    INTRODUCTION_SIZE = 32
};

int verbs_introduce(verbs_lane *lane, int (*send)(struct rdma_cm_id *, struct rdma_conn_param *)) {
    const verbs_conn *const conn = lane->conn;
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    uint8_t data[INTRODUCTION_SIZE];
    xp_store32(data, MAGIC);
    xp_store32(data + AT_LANE, (uint32_t)(lane - conn->lanes));
    xp_store64(data + AT_TOKEN, conn->token);
    xp_store32(data + AT_LANES, conn->lanes_wanted);
    xp_store32(data + AT_MESSAGE, conn->message_max);
    xp_store32(data + AT_READS, conn->reads_max);
    xp_store32(data + AT_SERVES, conn->serves_max);
    struct rdma_conn_param param = {.private_data = data,
                                    .private_data_len = sizeof data,
                                    .responder_resources = (uint8_t)conn->serves_max,
                                    .initiator_depth = (uint8_t)conn->reads_max,
                                    .retry_count = (uint8_t)ctx->settings->retries,
                                    .rnr_retry_count = (uint8_t)ctx->settings->rnr_retries,
                                    .srq = ctx->shared.srq != NULL,
                                    .qp_num = lane->qp->qp_num};
    return send(lane->id, &param) ? xp_error_errno(&ctx->base.error, "cannot connect") : 0;
}

int verbs_read_introduction(verbs_ctx *ctx, const uint8_t *data, introduction *out) {
    *out = (introduction){xp_load64(data + AT_TOKEN), xp_load32(data + AT_LANE),
                          xp_load32(data + AT_LANES), xp_load32(data + AT_MESSAGE),
                          xp_load32(data + AT_READS), xp_load32(data + AT_SERVES)};
    if (xp_load32(data) == MAGIC && out->lane < out->lanes && out->lanes <= VERBS_LANES_MAX &&
        out->message_max && out->reads_max && out->serves_max) {
        return 0;
    }
    return xp_error_set(&ctx->base.error, -EPROTO,
                        "the two ends do not speak the same verbs protocol");
}

static void lower(uint32_t *limit, uint64_t to) {
    *limit = (uint32_t)verbs_min(*limit, to);
}

void verbs_meet(verbs_conn *conn, const introduction *peer) {
    lower(&conn->lanes_wanted, peer->lanes);
    lower(&conn->message_max, peer->message_max);
    lower(&conn->reads_max, peer->serves_max);
    lower(&conn->serves_max, peer->reads_max);
}

verbs_conn *verbs_adopt(xp_conn *base) {
    verbs_conn *const conn = (verbs_conn *)base;
    for (uint32_t i = 0; i < VERBS_LANES_MAX; i++) {
        conn->lanes[i].conn = conn;
        xp_list_init(&conn->lanes[i].uncovered);
    }
    xp_list_init(&conn->ops);
    xp_list_init(&conn->waiting);
    xp_list_init(&conn->ring_in.polled);
    xp_list_append(&verbs_ctx_of(conn)->conns, &conn->node);
    conn->gid_index = -1;
    conn->past_post = verbs_ctx_of(conn)->latest_completed;
    return conn;
}

/* The device may have been opened, and the context's limits fitted to it, since core set these. */
int verbs_take_device(verbs_conn *conn, struct rdma_cm_id *id) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    const int rc = verbs_device_use(ctx, id);
    if (rc || id != conn->lanes[0].id) return rc;
    conn->base.window = ctx->base.window;
    conn->base.offers_max = ctx->base.offers_max;
    conn->base.local.storage = id->route.addr.src_storage;
    conn->lanes_wanted =
        conn->base.passive && !ctx->iwarp ? VERBS_LANES_MAX : (uint32_t)ctx->settings->qps;
    conn->message_max = ctx->message_max;
    conn->reads_max = (uint32_t)ctx->settings->reads;
    conn->serves_max = ctx->serves_max;
    return 0;
}

static int on_disconnected(verbs_conn *conn) {
    verbs_cq_sweep(verbs_ctx_of(conn)); /* what arrived before it comes first */
    verbs_ring_drain(conn);
    return xp_conn_lost(&conn->base);
}

static int on_lane_event(verbs_lane *lane, const cm_event *event) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    switch (event->type) {
        case RDMA_CM_EVENT_ADDR_RESOLVED:
            return verbs_on_address(lane);
        case RDMA_CM_EVENT_ROUTE_RESOLVED:
            return verbs_on_route(lane);
        case RDMA_CM_EVENT_CONNECT_RESPONSE:
        case RDMA_CM_EVENT_ESTABLISHED:
            return lane->conn->base.passive ? 0 : verbs_on_answer(lane, event);
        case RDMA_CM_EVENT_REJECTED:
            /* So leaves a peer whose kernel has yet to see the last step of the handshake. */
            if (lane->conn->base.state > XP_CONN_GREETING) return on_disconnected(lane->conn);
            return verbs_on_rejected(ctx, event);
        case RDMA_CM_EVENT_DISCONNECTED:
            return on_disconnected(lane->conn);
        case RDMA_CM_EVENT_TIMEWAIT_EXIT:
        case RDMA_CM_EVENT_ADDR_CHANGE:
            return 0;
        default:
            errno = event->status < 0 ? -event->status : EHOSTUNREACH;
            return xp_error_errno(&ctx->base.error, "no RDMA path to the peer (%s)",
                                  rdma_event_str(event->type));
    }
}

static bool next_event(const verbs_ctx *ctx, cm_event *out) {
    struct rdma_cm_event *event = NULL;
    if (rdma_get_cm_event(ctx->cm, &event)) return false;
    *out = (cm_event){.type = event->event, .id = event->id, .status = event->status};
    if (event->param.conn.private_data) {
        memcpy(out->data, event->param.conn.private_data,
               verbs_min(event->param.conn.private_data_len, sizeof out->data));
    }
    rdma_ack_cm_event(event);
    return true;
}

static void on_cm(xp_watch *watch, uint32_t events) {
    (void)events;
    verbs_ctx *const ctx = XP_CONTAINER(watch, verbs_ctx, cm_watch);
    cm_event event;
    for (int i = 0; i < EVENTS_PER_TURN && next_event(ctx, &event); i++) {
        verbs_lane *const lane = event.id->context;
        if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
            verbs_on_request(ctx, &event);
        } else if (lane && xp_conn_alive(&lane->conn->base) && on_lane_event(lane, &event)) {
            verbs_fail(lane->conn);
        }
    }
}

int verbs_cm_open(verbs_ctx *ctx) {
    ctx->cm = rdma_create_event_channel();
    if (ctx->cm) return verbs_watch(ctx, &ctx->cm_watch, ctx->cm->fd, on_cm);
    return xp_error_errno(&ctx->base.error,
                          "cannot open the RDMA connection manager (is rdma_ucm loaded?)");
}

void verbs_cm_close(verbs_ctx *ctx) {
    if (ctx->listener) rdma_destroy_id(ctx->listener);
    if (ctx->cm) rdma_destroy_event_channel(ctx->cm);
}
