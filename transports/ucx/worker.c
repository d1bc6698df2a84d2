/* Workers, which of them a connection gets, and their endpoints.
 *
 * A network site has one worker. In shared memory, all the peers of a worker write to one queue,
 * and a peer that dies between taking a slot and filling it blocks that queue for good. So there
 * each peer has a worker of its own, up to `shm_workers`, which goes with its last connection. */
#include <errno.h>
#include <stdlib.h>

#include "transports/ucx/options.h"
#include "transports/ucx/parcel.h"

static void on_wakeup(xp_watch *watch, uint32_t events) {
    (void)events;
    ucx_stir(XP_CONTAINER(watch, ucx_worker, wakeup));
}

static ucs_status_t start(ucx_worker *worker) {
    const ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    (void)ucx_log_take();
    ucx_config_enter(&worker->ucx->config);
    ucs_status_t status = ucp_worker_create(worker->site->context, &params, &worker->handle);
    ucx_config_leave(&worker->ucx->config);
    if (status == UCS_OK) status = ucp_worker_get_efd(worker->handle, &worker->wakeup.fd);
    return status == UCS_OK ? ucx_receive_start(worker) : status;
}

static ucx_worker *create(ucx_ctx *ucx, const ucx_site *site, uint64_t peer_id, xp_error *why) {
    if (xp_descriptors_check(UCX_DESCRIPTORS, "start a UCX worker", why) != 0) return NULL;
    ucx_worker *worker = malloc(sizeof *worker);
    if (worker == NULL) {
        xp_error_errno(why, "cannot allocate a UCX worker");
        return NULL;
    }
    *worker = (ucx_worker){.ucx = ucx,
                           .site = site,
                           .id = ucx->id + ++ucx->workers_made,
                           .peer_id = peer_id,
                           .wakeup.ready = on_wakeup};
    xp_list_init(&worker->doors);
    xp_list_init(&worker->partners);
    xp_list_init(&worker->orphans);
    xp_list_append(&ucx->workers, &worker->node);
    ucx_stir(worker);
    const ucs_status_t status = start(worker);
    if (status == UCS_OK) return worker;
    ucx_error(why, status, "cannot start a UCX worker");
    ucx_worker_destroy(worker);
    return NULL;
}

/* A closed endpoint's lanes are discarded later, and UCX aborts if its worker goes before that. */
static void finish_discards(ucp_worker_h handle) {
    void *request = ucp_worker_flush_nbx(handle, &(ucp_request_param_t){0});
    if (!UCS_PTR_IS_PTR(request)) return;
    for (int round = 0; round < UCX_DRAIN_ROUNDS_MAX; round++) {
        if (ucp_request_check_status(request) != UCS_INPROGRESS) break;
        (void)ucp_worker_progress(handle);
    }
    ucp_request_free(request);
}

void ucx_worker_destroy(ucx_worker *worker) {
    (void)xp_watch_set(&worker->ucx->base, &worker->wakeup, 0);
    ucx_pairs_free(worker);
    if (worker->handle != NULL && ucx_in_shared_memory(worker)) finish_discards(worker->handle);
    if (worker->handle != NULL) ucx_doors_destroy_with_worker(worker);
    XP_LIST_EACH(node, &worker->orphans) free(XP_CONTAINER(node, ucx_parcel, node));
    xp_list_remove(&worker->node);
    free(worker);
}

/* NULL: the peer is due a new one. */
static ucx_worker *existing(ucx_ctx *ucx, const ucx_site *site, uint64_t peer_id) {
    ucx_worker *lightest = NULL;
    uint64_t open_count = 0;
    XP_LIST_EACH(node, &ucx->workers) {
        ucx_worker *worker = XP_CONTAINER(node, ucx_worker, node);
        if (worker->site != site) continue;
        if (worker->peer_id == peer_id && !(worker->shared && worker->retired)) return worker;
        if (worker->retired) continue;
        open_count++;
        if (lightest == NULL || worker->conn_count < lightest->conn_count) lightest = worker;
    }
    const ucx_own_settings *settings = (const ucx_own_settings *)ucx->base.spec.own;
    if (lightest == NULL || open_count < settings->shm_workers) return NULL;
    lightest->shared = true;
    return lightest;
}

int ucx_worker_join(ucx_conn *conn, const ucx_place *place, uint64_t peer_id) {
    ucx_ctx *ucx = ucx_ctx_of(conn->base.ctx);
    xp_error why;
    const ucx_site *site = ucx_site_at(ucx, place, &why);
    if (site == NULL) return xp_conn_fail(&conn->base, &why);
    conn->worker = existing(ucx, site, peer_id);
    if (conn->worker == NULL) conn->worker = create(ucx, site, peer_id, &why);
    if (conn->worker == NULL) return xp_conn_fail(&conn->base, &why);
    conn->worker->conn_count++;
    return 0;
}

void ucx_worker_leave(ucx_conn *conn) {
    ucx_worker *worker = conn->worker;
    if (worker == NULL) return;
    ucx_parcels_orphan(conn);
    conn->worker = NULL;
    worker->conn_count--;
    if (worker->conn_count == 0 && ucx_in_shared_memory(worker)) ucx_worker_destroy(worker);
}

/* An endpoint may be made before its connection is known, so this has to search. */
static void on_endpoint_error(void *arg, ucp_ep_h ep, ucs_status_t status) {
    const ucx_ctx *ucx = arg;
    for (size_t i = 0; i < ucx->slot_count; i++) {
        ucx_conn *conn = ucx->slots[i];
        if (conn != NULL && conn->ep == ep && !ucx_setup_awaits_reason(conn))
            ucx_conn_fail(conn, status, "UCX lost the peer");
    }
}

ucs_status_t ucx_endpoint_create(ucx_worker *worker, ucp_ep_params_t params, ucp_ep_h *out) {
    /* Only in this mode does UCX end every request of a lost peer, and allow a forced close. */
    params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params.err_handler = (ucp_err_handler_t){.cb = on_endpoint_error, .arg = worker->ucx};
    ucx_stir(worker);
    (void)ucx_log_take();
    ucp_ep_h ep = NULL;
    const ucs_status_t status = ucp_ep_create(worker->handle, &params, &ep);
    if (status == UCS_OK) *out = ep;
    return status;
}

void *ucx_endpoint_close(ucp_ep_h ep) {
    const ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                        .flags = UCP_EP_CLOSE_FLAG_FORCE};
    void *request = ucp_ep_close_nbx(ep, &params);
    return UCS_PTR_IS_PTR(request) ? request : NULL;
}
