/* Units and offers go out as active messages. */
#include <errno.h>

#include "transports/ucx/parcel.h"

/* Credits bound the numbered units that UCX may hold; this bounds the others. */
#define CONTROL_UNITS_MAX 16

static ucx_envelope envelope_for(const ucx_conn *conn, xp_header header) {
    return (ucx_envelope){.header = htole64(header), .key = htole64(conn->peer_key)};
}

static bool has_room(const ucx_conn *conn) {
    return conn->parcel_count < conn->base.window + 2 * conn->base.offers_max + CONTROL_UNITS_MAX;
}

/* In shared memory UCX introduces two endpoints to each other only on need. If both ends need it at
 * once and one then aborts, UCX 1.13 fails an assertion. Asking for a reply path has it done now.
 */
static bool introduces(const ucx_conn *conn, xp_header header) {
    return xp_header_kind(header) == XP_UNIT_HELLO && !conn->base.passive &&
           ucx_in_shared_memory(conn->worker);
}

static ucs_status_ptr_t send_parcel(const ucx_parcel *parcel) {
    const bool offer = xp_header_kind(le64toh(parcel->envelope.header)) == XP_UNIT_OFFER;
    return ucp_am_send_nbx(parcel->conn->ep, offer ? UCX_AM_OFFER : UCX_AM_UNIT, &parcel->envelope,
                           sizeof parcel->envelope, parcel->data, parcel->len, &parcel->params);
}

/* UCX may read the envelope and the data at any time until the request ends, so data that is no
 * operation's is copied. */
static ucx_parcel *wrap(ucx_conn *conn, xp_header header, const void *data, size_t len, xp_op *op) {
    ucx_parcel *parcel = ucx_parcel_create(conn, op, op == NULL ? len : 0);
    if (parcel == NULL) return NULL;
    parcel->call = send_parcel;
    parcel->params.cb.send = ucx_parcel_complete;
    parcel->params.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parcel->envelope = envelope_for(conn, header);
    parcel->data = op == NULL && len != 0 ? memcpy(parcel->copy, data, len) : data;
    parcel->len = len;
    return parcel;
}

__attribute__((noinline)) static int send_by_request(ucx_conn *conn, xp_header header,
                                                     const void *body, xp_op *op) {
    if (!has_room(conn)) return -EAGAIN;
    ucx_parcel *parcel = wrap(conn, header, body, xp_header_len(header), op);
    if (parcel == NULL) return -ENOMEM;
    /* The receiver lends a unit to its handler, so it has to arrive whole. */
    parcel->params.flags =
        UCP_AM_SEND_FLAG_EAGER | (introduces(conn, header) ? UCP_AM_SEND_FLAG_REPLY : 0);
    const int result = ucx_parcel_post(parcel);
    return result == 0 && op != NULL ? XP_KEPT : result;
}

/* Over TCP, a sign of life waits behind every payload before it. */
static bool is_held_up(const ucx_conn *conn, xp_header header) {
    const uint32_t kind = xp_header_kind(header);
    return (kind == XP_UNIT_PING || kind == XP_UNIT_PONG) && conn->over_tcp &&
           conn->parcel_count != 0;
}

int ucx_send(xp_conn *base, xp_header header, const void *body, xp_op *op) {
    static const ucp_request_param_t at_once = {.op_attr_mask = UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL};
    ucx_conn *conn = ucx_conn_of(base);
    const ucx_envelope envelope = envelope_for(conn, header);
    if (is_held_up(conn, header) && ucx_control_send(conn, UCX_RECORD_BUSY, &(ucx_record){0}) != 0)
        return -EPIPE;
    if (!introduces(conn, header) && !ucx_must_postpone(conn) &&
        ucp_am_send_nbx(conn->ep, UCX_AM_UNIT, &envelope, sizeof envelope, body,
                        xp_header_len(header), &at_once) == NULL)
        return 0;
    return send_by_request(conn, header, body, op);
}

int ucx_offer(xp_conn *base, xp_header header, xp_op *op, bool more) {
    ucx_conn *conn = ucx_conn_of(base);
    if (!has_room(conn)) return -EAGAIN;
    /* In a stream, UCX should choose its protocol for bandwidth and not for latency. */
    const bool streaming = more || conn->parcel_count != 0;
    ucx_parcel *parcel = wrap(conn, header, op->buf, op->len, op);
    if (parcel == NULL) return -ENOMEM;
    if (streaming) parcel->params.op_attr_mask |= UCP_OP_ATTR_FLAG_MULTI_SEND;
    if (conn->always_eager) parcel->params.flags = UCP_AM_SEND_FLAG_EAGER;
    return ucx_parcel_post(parcel);
}
