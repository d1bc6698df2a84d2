/* Connecting, through librdmacm. Lanes come up one after another; each exchanges an introduction
 * in the connection manager's private data. */
#include <stdio.h>
#include <sys/random.h>

#include "transports/verbs/verbs.h"

#define MAGIC 0x31767078U /* "xpv1" */
#define BACKLOG 1024
#define REASON_MAX 148U /* what an InfiniBand rejection carries */
#define EVENTS_PER_TURN 64
#define RESOLVE_MS_MAX 5000U

typedef struct introduction {
    uint64_t token;
    uint32_t lane;
    uint32_t lanes;
    uint32_t message_max;
    uint32_t reads_max;
    uint32_t serves_max;
} introduction;

enum {
    AT_LANE = 4,
    AT_TOKEN = 8,
    AT_LANES = 16,
    AT_MESSAGE = 20,
    AT_READS = 24,
    AT_SERVES = 28,
    INTRODUCTION_SIZE = 32
};

/* What we need of an event, which must be acknowledged before its id can be destroyed. */
typedef struct cm_event {
    enum rdma_cm_event_type type;
    struct rdma_cm_id *id;
    int status;
    uint8_t data[REASON_MAX];
} cm_event;

static int introduce(verbs_lane *lane, int (*send)(struct rdma_cm_id *, struct rdma_conn_param *)) {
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

static int read_introduction(verbs_ctx *ctx, const uint8_t *data, introduction *out) {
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

static void meet(verbs_conn *conn, const introduction *peer) {
    lower(&conn->lanes_wanted, peer->lanes);
    lower(&conn->message_max, peer->message_max);
    lower(&conn->reads_max, peer->serves_max);
    lower(&conn->serves_max, peer->reads_max);
}

static verbs_conn *adopt(xp_conn *base) {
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
    return conn;
}

/* The device may have been opened, and the context's limits fitted to it, since core set these. */
static int take_device(verbs_conn *conn, struct rdma_cm_id *id) {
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

/* ---- The end that connects ---- */

static int resolve_ms(const verbs_ctx *ctx) {
    return (int)verbs_min(ctx->base.spec.common.timeout / XP_MILLISECOND, RESOLVE_MS_MAX);
}

static int dial(verbs_lane *lane) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    if (rdma_create_id(ctx->cm, &lane->id, lane, RDMA_PS_TCP) ||
        rdma_resolve_addr(lane->id, NULL, &lane->conn->base.peer.any, resolve_ms(ctx))) {
        return xp_error_errno(&ctx->base.error, "no RDMA device reaches this address");
    }
    return 0;
}

int verbs_connect(xp_conn *base) {
    verbs_conn *const conn = adopt(base);
    return dial(conn->lanes) ? verbs_fail(conn) : 0;
}

static int on_address(verbs_lane *lane) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    const int rc = take_device(lane->conn, lane->id);
    if (rc || rdma_resolve_route(lane->id, resolve_ms(ctx)) == 0) return rc;
    return xp_error_errno(&ctx->base.error, "no RDMA route");
}

static int on_route(verbs_lane *lane) {
    const int rc = verbs_lane_open(lane);
    return rc ? rc : introduce(lane, rdma_connect);
}

/* On iWARP the kernel has already started the queue pair, and says ESTABLISHED instead. */
static int on_answer(verbs_lane *lane, const cm_event *event) {
    verbs_conn *const conn = lane->conn;
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    introduction peer;
    int rc = read_introduction(ctx, event->data, &peer);
    if (rc) return rc;
    conn->token = peer.token;
    meet(conn, &peer);
    if (event->type == RDMA_CM_EVENT_CONNECT_RESPONSE) {
        rc = verbs_lane_start(lane);
        if (rc) return rc;
        if (rdma_establish(lane->id)) return xp_error_errno(&ctx->base.error, "cannot connect");
    }
    if (++conn->lane_count < conn->lanes_wanted) return dial(lane + 1);
    xp_conn_ready(&conn->base);
    return 0;
}

static int on_rejected(verbs_ctx *ctx, const cm_event *event) {
    char reason[REASON_MAX] = "";
    for (size_t i = 0; i + 1 < sizeof reason && event->data[i] >= ' ' && event->data[i] <= '~';
         i++) {
        reason[i] = (char)event->data[i];
    }
    if (*reason)
        return xp_error_set(&ctx->base.error, -ECONNREFUSED, "the peer refused: %s", reason);
    errno = ECONNREFUSED;
    return xp_error_errno(&ctx->base.error, "cannot connect");
}

/* ---- The end that listens ---- */

static verbs_conn *find_or_create(verbs_ctx *ctx, struct rdma_cm_id *id, const introduction *peer) {
    if (peer->lane == 0) {
        xp_conn *const base =
            xp_conn_incoming(&ctx->base, &(xp_address){.storage = id->route.addr.dst_storage});
        if (base) return adopt(base);
    }
    XP_LIST_EACH(node, &ctx->conns) {
        verbs_conn *const conn = XP_CONTAINER(node, verbs_conn, node);
        if (conn->base.passive && conn->base.state == XP_CONN_DIALING &&
            conn->token == peer->token && conn->lane_count == peer->lane &&
            peer->lane < conn->lanes_wanted) {
            return conn;
        }
    }
    xp_error_set(&ctx->base.error, -ECONNREFUSED, "it cannot take this connection");
    return NULL;
}

static int answer(verbs_lane *lane, const introduction *peer) {
    verbs_conn *const conn = lane->conn;
    int rc = take_device(conn, lane->id);
    if (rc) return rc;
    if (peer->lane == 0 && getrandom(&conn->token, sizeof conn->token, 0) < 0) {
        return xp_error_errno(&conn->base.ctx->error, "cannot draw a token");
    }
    meet(conn, peer);
    rc = verbs_lane_open(lane);
    if (rc == 0) rc = verbs_lane_start(lane);
    if (rc == 0) rc = introduce(lane, rdma_accept);
    /* We send nothing until the peer's HELLO, so its ESTABLISHED need not be awaited. */
    if (rc == 0 && ++conn->lane_count == conn->lanes_wanted) xp_conn_ready(&conn->base);
    return rc;
}

static void on_request(verbs_ctx *ctx, const cm_event *event) {
    introduction peer;
    verbs_conn *const conn =
        read_introduction(ctx, event->data, &peer) ? NULL : find_or_create(ctx, event->id, &peer);
    if (conn) {
        verbs_lane *const lane = &conn->lanes[peer.lane];
        lane->id = event->id;
        lane->id->context = lane;
        if (answer(lane, &peer) == 0) return;
        verbs_fail(conn);
    }
    rdma_reject(event->id, ctx->base.error.text,
                (uint8_t)strnlen(ctx->base.error.text, REASON_MAX));
    if (!conn) rdma_destroy_id(event->id);
}

int verbs_listen(xp_ctx *base, xp_address *address) {
    verbs_ctx *const ctx = (verbs_ctx *)base;
    char text[XP_ADDRESS_MAX];
    xp_address_format(address, text);
    struct rdma_cm_id *id = NULL;
    if (rdma_create_id(ctx->cm, &id, NULL, RDMA_PS_TCP)) {
        return xp_error_errno(&base->error, "cannot listen on %s", text);
    }
    int rc = rdma_bind_addr(id, &address->any)
                 ? xp_error_errno(&base->error, "cannot listen on %s", text)
                 : 0;
    if (rc == -ENODEV || (rc == 0 && !id->verbs && !xp_address_is_wildcard(address))) {
        rc = xp_error_set(
            &base->error, -ENODEV,
            "no RDMA device has the address %s: use that of its network interface (rdma link)",
            text);
    }
    if (rc == 0 && id->verbs) rc = verbs_device_use(ctx, id);
    if (rc == 0 && rdma_listen(id, BACKLOG))
        rc = xp_error_errno(&base->error, "cannot listen on %s", text);
    if (rc) {
        rdma_destroy_id(id);
        return rc;
    }
    ctx->listener = id;
    address->storage = id->route.addr.src_storage;
    return 0;
}

/* ---- Both ---- */

static int on_disconnected(verbs_conn *conn) {
    verbs_ctx *const ctx = verbs_ctx_of(conn);
    verbs_cq_sweep(ctx); /* what arrived before it comes first */
    verbs_ring_drain(conn);
    return xp_error_set(&ctx->base.error, -ECONNRESET, "the peer exited or aborted the connection");
}

static int on_lane_event(verbs_lane *lane, const cm_event *event) {
    verbs_ctx *const ctx = verbs_ctx_of(lane->conn);
    switch (event->type) {
        case RDMA_CM_EVENT_ADDR_RESOLVED:
            return on_address(lane);
        case RDMA_CM_EVENT_ROUTE_RESOLVED:
            return on_route(lane);
        case RDMA_CM_EVENT_CONNECT_RESPONSE:
        case RDMA_CM_EVENT_ESTABLISHED:
            return lane->conn->base.passive ? 0 : on_answer(lane, event);
        case RDMA_CM_EVENT_REJECTED:
            return on_rejected(ctx, event);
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
            on_request(ctx, &event);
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
