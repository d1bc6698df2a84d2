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

/* UCX may read the envelope and the body at any time until the request ends. */
__attribute__((noinline)) static int send_by_request(ucx_conn *conn, xp_header header,
                                                     const void *body, xp_op *op) {
    if (!has_room(conn)) return -EAGAIN;
    const size_t len = xp_header_len(header);
    /* The receiver lends a unit to its handler, so it has to arrive whole. */
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER | (introduces(conn, header) ? UCP_AM_SEND_FLAG_REPLY : 0),
        .cb.send = ucx_parcel_complete};
    ucx_parcel *parcel = ucx_parcel_create(conn, op, op == NULL ? len : 0, &params);
    if (parcel == NULL) return -ENOMEM;
    parcel->envelope = envelope_for(conn, header);
    if (op == NULL && len != 0) body = memcpy(parcel->copy, body, len);
    const int result =
        ucx_parcel_posted(parcel, ucp_am_send_nbx(conn->ep, UCX_AM_UNIT, &parcel->envelope,
                                                  sizeof parcel->envelope, body, len, &params));
    return result == XP_KEPT && op == NULL ? 0 : result;
}

int ucx_send(xp_conn *base, xp_header header, const void *body, xp_op *op) {
    static const ucp_request_param_t at_once = {.op_attr_mask = UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL};
    ucx_conn *conn = ucx_conn_of(base);
    const ucx_envelope envelope = envelope_for(conn, header);
    if (!introduces(conn, header) &&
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
    ucp_request_param_t params = {.op_attr_mask = streaming ? UCP_OP_ATTR_FLAG_MULTI_SEND : 0,
                                  .cb.send = ucx_parcel_complete};
    ucx_parcel *parcel = ucx_parcel_create(conn, op, 0, &params);
    if (parcel == NULL) return -ENOMEM;
    parcel->envelope = envelope_for(conn, header);
    const int result = ucx_parcel_posted(
        parcel, ucp_am_send_nbx(conn->ep, UCX_AM_OFFER, &parcel->envelope, sizeof parcel->envelope,
                                op->buf, op->len, &params));
    if (result == 0) xp_op_done(op);
    return result < 0 ? result : 0;
}
