/* Endpoints on a network. The passive side opens a UCX listener for this one connection, which ties
 * the endpoint to it and leaves no port open afterwards. */
#include "transports/ucx/backend.h"

/* UCX finds a device by its exact address, so it knows no other spelling of one. UCX 1.13 does not
 * see ::1 at all, so every loopback address becomes 127.0.0.1. */
static xp_address plain_address(const xp_address *address, uint16_t port) {
    xp_address plain = *address;
    if (address->any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr)) {
        plain = (xp_address){.v4.sin_family = AF_INET};
        memcpy(&plain.v4.sin_addr, &address->v6.sin6_addr.s6_addr[12], sizeof plain.v4.sin_addr);
    }
    if (xp_address_is_loopback(address))
        plain = (xp_address){.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    plain.v4.sin_port = htons(port); /* at the same offset in both families */
    return plain;
}

static int settle(ucx_conn *conn) {
    const xp_address local = plain_address(&conn->base.local, 0);
    ucx_place place;
    xp_error why;
    if (ucx_place_find(&place, &local, &ucx_ctx_of(conn->base.ctx)->allowed, &why) != 0)
        return xp_conn_fail(&conn->base, &why);
    return ucx_worker_join(conn, &place, 0);
}

static int open_endpoint(ucx_conn *conn, ucp_ep_params_t params) {
    const ucs_status_t status = ucx_endpoint_create(conn->worker, params, &conn->ep);
    return status == UCS_OK ? ucx_setup_wire(conn)
                            : ucx_conn_fail(conn, status, "UCX cannot connect");
}

void ucx_network_admit(ucx_conn *conn, ucp_conn_request_h request) {
    open_endpoint(conn, (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST,
                                          .conn_request = request});
}

int ucx_network_listen(ucx_conn *conn, ucx_record *answer) {
    const int result = settle(conn);
    if (result != 0) return result;
    xp_address address = plain_address(&conn->base.local, 0);
    const ucs_status_t status = ucx_door_open(conn, &address);
    if (status != UCS_OK) return ucx_conn_fail(conn, status, "UCX cannot listen");
    answer->number = htole64(ntohs(address.v4.sin_port));
    conn->phase = UCX_PHASE_LISTENING;
    return 0;
}

int ucx_network_connect(ucx_conn *conn, uint16_t port) {
    const int result = settle(conn);
    if (result != 0) return result;
    const xp_address address = plain_address(&conn->base.peer, port);
    return open_endpoint(
        conn,
        (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
                          .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
                          .sockaddr = {&address.any, xp_address_size(&address)}});
}
