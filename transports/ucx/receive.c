/* Active messages come in as units and offers. */
#include <errno.h>
#include <stdlib.h>

#include "transports/ucx/parcel.h"

#define FETCHED_BYTES_MAX ((size_t)512 << 10)

typedef enum holding {
    HELD_BRIEFLY,    /* the payload, until the callback returns */
    HELD_BY_UCX,     /* the payload, until it is released */
    HELD_AS_COPY,    /* the payload, in memory of ours */
    HELD_RENDEZVOUS, /* UCX's descriptor; the sender still has the payload */
} holding;

/* A large message that awaits fetch(). Its ticket is made here and never crosses the wire. */
typedef struct offer {
    xp_list node;
    uint64_t ticket;
    void *data;
    size_t len;
    holding held;
    bool arriving; /* its callback is running, and will free it */
} offer;

/* NULL: a message for a connection that has gone, or from someone who was not told its key. */
static inline ucx_conn *addressee(const ucx_worker *worker, const void *envelope, size_t len) {
    if (len != sizeof(ucx_envelope)) return NULL;
    const uint64_t key = xp_load64((const uint8_t *)envelope + offsetof(ucx_envelope, key));
    ucx_conn *conn = ucx_conn_by_key(worker->ucx, key);
    return conn != NULL && conn->worker == worker && conn->phase == UCX_PHASE_OPEN &&
                   xp_conn_alive(&conn->base)
               ? conn
               : NULL;
}

static ucs_status_t on_unit(void *worker, const void *envelope, size_t envelope_len, void *data,
                            size_t len, const ucp_am_recv_param_t *param) {
    ucx_conn *conn = addressee(worker, envelope, envelope_len);
    if (conn == NULL) return UCS_OK;
    const xp_header header = xp_load64(envelope);
    if ((param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) || xp_header_len(header) != len ||
        xp_header_kind(header) == XP_UNIT_OFFER)
        XP_CONN_FAIL(&conn->base, -EPROTO, "the peer sent a malformed active message");
    else
        ucx_deliver(conn, header, data);
    return UCS_OK;
}

static holding holding_of(const ucp_am_recv_param_t *param) {
    if (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) return HELD_RENDEZVOUS;
    return param->recv_attr & UCP_AM_RECV_ATTR_FLAG_DATA ? HELD_BY_UCX : HELD_BRIEFLY;
}

/* Returns what tells UCX whether its data is still needed. */
static ucs_status_t keep(ucx_conn *conn, offer *waiting) {
    waiting->arriving = false;
    if (waiting->held != HELD_BRIEFLY) return UCS_INPROGRESS;
    void *copy = malloc(waiting->len);
    if (copy != NULL)
        memcpy(copy, waiting->data, waiting->len);
    else
        ucx_conn_fail(conn, UCS_ERR_NO_MEMORY, "cannot keep an offered message");
    waiting->data = copy;
    waiting->held = HELD_AS_COPY;
    return UCS_OK;
}

static void announce(ucx_conn *conn, xp_header header, const offer *fresh) {
    uint8_t body[2 * sizeof(uint64_t)];
    xp_store64(body, fresh->len);
    xp_store64(body + sizeof(uint64_t), fresh->ticket);
    ucx_deliver(
        conn,
        xp_header_make(XP_UNIT_OFFER, sizeof body, xp_header_seq(header), xp_header_ack(header)),
        body);
}

/* Core ends a connection that exceeds its credits, which bounds the offers that wait here. */
static ucs_status_t on_offer(void *worker, const void *envelope, size_t envelope_len, void *data,
                             size_t len, const ucp_am_recv_param_t *param) {
    const holding held = holding_of(param);
    const ucs_status_t refused = held == HELD_RENDEZVOUS ? UCS_ERR_CANCELED : UCS_OK;
    ucx_conn *conn = addressee(worker, envelope, envelope_len);
    if (conn == NULL) return refused;
    offer *fresh = malloc(sizeof *fresh);
    if (fresh == NULL) {
        ucx_conn_fail(conn, UCS_ERR_NO_MEMORY, "cannot keep an offered message");
        return refused;
    }
    *fresh = (offer){
        .ticket = ++conn->last_ticket, .data = data, .len = len, .held = held, .arriving = true};
    xp_list_append(&conn->offers, &fresh->node);
    announce(conn, xp_load64(envelope), fresh);
    if (!xp_list_empty(&fresh->node)) return keep(conn, fresh);
    free(fresh);
    return UCS_OK;
}

static ucs_status_t handle(ucx_worker *worker, ucx_message_id id, ucp_am_recv_callback_t callback) {
    const ucp_am_handler_param_t params = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
        .id = id,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = callback,
        .arg = worker};
    return ucp_worker_set_am_recv_handler(worker->handle, &params);
}

ucs_status_t ucx_receive_start(ucx_worker *worker) {
    const ucs_status_t status = handle(worker, UCX_AM_UNIT, on_unit);
    return status == UCS_OK ? handle(worker, UCX_AM_OFFER, on_offer) : status;
}

/* `started`: UCX has taken the rendezvous descriptor back. */
static void forget(ucx_conn *conn, offer *waiting, bool started) {
    xp_list_remove(&waiting->node);
    if (waiting->arriving) return;
    if (waiting->held == HELD_AS_COPY)
        free(waiting->data);
    else if (!started)
        ucp_am_data_release(conn->worker->handle, waiting->data);
    free(waiting);
}

void ucx_offers_drop(ucx_conn *conn) {
    XP_LIST_EACH(node, &conn->offers) forget(conn, XP_CONTAINER(node, offer, node), false);
}

static void confirm(ucx_conn *conn) {
    if (ucx_control_is_open(conn)) {
        for (uint32_t i = 0; i < conn->fetched.count; i++) xp_op_done(conn->fetched.ops[i]);
        xp_conn_wake(&conn->base);
    } else {
        xp_conn_lost(&conn->base);
    }
    conn->fetched = (ucx_fetched){0};
}

void ucx_fetched_advance(ucx_conn *conn) {
    if (conn->fetched.count != 0 && !conn->fetched.grew) confirm(conn);
    conn->fetched.grew = false;
    if (conn->fetched.count == 0) xp_list_remove(&conn->changing);
}

/* Confirming is a system call, so fetches that end one straight after another share it. */
static void hold_fetched(ucx_conn *conn, xp_op *op) {
    ucx_fetched *fetched = &conn->fetched;
    if (!xp_conn_alive(&conn->base)) return;
    fetched->ops[fetched->count++] = op;
    fetched->bytes += op->len;
    fetched->grew = true;
    if (conn->parcel_count == 1 || fetched->count == UCX_FETCHED_MAX ||
        fetched->bytes >= FETCHED_BYTES_MAX) {
        confirm(conn);
    } else {
        xp_list_join(&conn->worker->ucx->changing, &conn->changing);
    }
}

static void on_fetched(void *request, ucs_status_t status, size_t len, void *arg) {
    (void)len;
    ucx_parcel *parcel = arg;
    if (status == UCS_OK && parcel->conn != NULL && ucx_in_shared_memory(parcel->conn->worker)) {
        hold_fetched(parcel->conn, parcel->op);
        parcel->op = NULL;
    }
    ucx_parcel_complete(request, status, arg);
}

static ucs_status_ptr_t receive_data(const ucx_parcel *parcel) {
    const ucp_request_param_t params = parcel->params; /* the callback frees the parcel */
    return ucp_am_recv_data_nbx(parcel->conn->worker->handle, (void *)parcel->data, parcel->op->buf,
                                parcel->op->len, &params);
}

static int fetch_by_rendezvous(ucx_conn *conn, xp_op *op, offer *waiting) {
    ucx_parcel *parcel = ucx_parcel_create(conn, op, 0);
    if (parcel == NULL) return -ENOMEM;
    parcel->call = receive_data;
    parcel->data = waiting->data;
    parcel->params.cb.recv_am = on_fetched;
    /* One path for every success: the callback. */
    parcel->params.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    forget(conn, waiting, true);
    return ucx_parcel_post(parcel);
}

int ucx_fetch(xp_conn *base, xp_op *op, const uint8_t *ticket, size_t ticket_len) {
    ucx_conn *conn = ucx_conn_of(base);
    const uint64_t wanted = ticket_len == sizeof(uint64_t) ? xp_load64(ticket) : 0;
    XP_LIST_EACH(node, &conn->offers) {
        offer *waiting = XP_CONTAINER(node, offer, node);
        if (waiting->ticket != wanted || waiting->len != op->len) continue;
        if (waiting->held == HELD_RENDEZVOUS) return fetch_by_rendezvous(conn, op, waiting);
        memcpy(op->buf, waiting->data, waiting->len);
        forget(conn, waiting, false);
        xp_op_done(op);
        return 0;
    }
    return XP_CONN_FAIL(base, -EPROTO, "the peer offered a message that it did not send");
}
