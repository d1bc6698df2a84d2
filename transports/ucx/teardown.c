/* Ending a connection within a bounded time, whatever the peer does. */
#include "core/clock.h"
#include "transports/ucx/backend.h"

#define LINGER_NS XP_SECOND
#define CLOSE_NS XP_SECOND

static void enter(ucx_conn *conn, ucx_phase phase, uint64_t within_ns) {
    ucx_ctx *ucx = ucx_ctx_of(conn->base.ctx);
    conn->phase = phase;
    conn->deadline_ns = xp_clock_ns(CLOCK_MONOTONIC) + within_ns;
    xp_list_join(&ucx->changing, &conn->changing);
    ucx->stirred = true;
    if (conn->worker != NULL) ucx_stir(conn->worker);
}

static void close_endpoint(ucx_conn *conn) {
    xp_socket_close(conn->base.ctx, &conn->control);
    if (conn->request != NULL) ucp_request_free(conn->request);
    conn->request = conn->ep != NULL ? ucx_endpoint_close(conn->ep) : NULL;
    conn->ep = NULL;
    /* Dropped any earlier, an offer would be acknowledged as received. */
    ucx_offers_drop(conn);
    enter(conn, UCX_PHASE_CLOSING, CLOSE_NS);
}

static bool is_closed(const ucx_conn *conn) {
    return conn->parcel_count == 0 &&
           (conn->request == NULL || ucp_request_check_status(conn->request) != UCS_INPROGRESS);
}

void ucx_teardown_advance(ucx_conn *conn) {
    if (conn->phase == UCX_PHASE_LINGERING) {
        if (!conn->peer_done && xp_clock_ns(CLOCK_MONOTONIC) < conn->deadline_ns) return;
        close_endpoint(conn);
    }
    if (!is_closed(conn) && xp_clock_ns(CLOCK_MONOTONIC) < conn->deadline_ns) return;
    if (conn->request != NULL) ucp_request_free(conn->request);
    ucx_worker_leave(conn);
    xp_list_remove(&conn->changing);
    xp_conn_released(&conn->base);
}

/* A forced close discards what UCX has queued, which after a clean end may be core's last unit.
 * So the endpoint then stays until the peer has finished too. */
void ucx_disconnect(xp_conn *base) {
    ucx_conn *conn = ucx_conn_of(base);
    ucx_setup_withdraw(conn);
    if (conn->worker != NULL && base->cause.code != 0) conn->worker->retired = true;
    if (conn->phase == UCX_PHASE_OPEN && base->cause.code == 0 &&
        ucx_control_send(conn, UCX_RECORD_DONE, &(ucx_record){0}) == 0)
        enter(conn, UCX_PHASE_LINGERING, LINGER_NS);
    else
        close_endpoint(conn);
    ucx_teardown_advance(conn);
}
