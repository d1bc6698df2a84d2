/* Workers, and the endpoints and registrations that belong to one. */
#include <errno.h>
#include <sys/random.h>

#include "transports/ucx/backend.h"

static void on_wakeup(xp_watch *watch, uint32_t events) {
    (void)events;
    XP_CONTAINER(watch, ucx_worker, wakeup)->ucx->stirred = true;
}

static ucs_status_t start(ucx_worker *worker) {
    const ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucx_config_enter(&worker->ucx->config);
    ucs_status_t status = ucx_context_create(worker->config, &worker->context);
    if (status == UCS_OK) status = ucp_worker_create(worker->context, &params, &worker->handle);
    ucx_config_leave(&worker->ucx->config);
    if (status == UCS_OK) status = ucp_worker_get_efd(worker->handle, &worker->wakeup.fd);
    return status == UCS_OK ? ucx_receive_start(worker) : status;
}

static int create(ucx_worker *worker, xp_error *why) {
    ucx_ctx *ucx = worker->ucx;
    xp_list_init(&worker->doors);
    xp_list_init(&worker->partners);
    if (getrandom(&worker->id, sizeof worker->id, 0) < 0)
        return xp_error_errno(why, "cannot name a UCX worker");
    worker->id |= 1;
    /* UCX 1.13 overruns its heap if a connection over IPv6 meets an interface on IPv4. */
    if (worker->place.family == AF_INET6 && ucx_config_is_set(&ucx->config, "TCP_AF_PRIO"))
        return xp_error_set(why, -EINVAL, "tcp_af_prio follows from an IPv6 address: leave it out");
    const int result = ucx_config_read(&ucx->config, &worker->config, why);
    if (result != 0) return result;
    ucx_place_configure(&worker->place, &ucx->allowed, &ucx->config, worker->config);
    const ucs_status_t status = start(worker);
    return status == UCS_OK ? 0 : ucx_error(why, status, "cannot start a UCX worker");
}

ucx_worker *ucx_worker_at(ucx_ctx *ucx, const ucx_place *place, xp_error *why) {
    for (size_t i = 0; i < ucx->worker_count; i++)
        if (memcmp(&ucx->workers[i].place, place, sizeof *place) == 0) return &ucx->workers[i];
    if (ucx->worker_count == UCX_WORKERS_MAX) {
        xp_error_set(why, -ENOSPC, "a ucx context uses at most %d interfaces", UCX_WORKERS_MAX);
        return NULL;
    }
    ucx_worker *worker = &ucx->workers[ucx->worker_count];
    *worker = (ucx_worker){
        .ucx = ucx, .index = ucx->worker_count, .place = *place, .wakeup.ready = on_wakeup};
    if (create(worker, why) != 0) {
        ucx_worker_destroy(worker);
        return NULL;
    }
    ucx->worker_count++;
    ucx->stirred = true;
    return worker;
}

void ucx_worker_destroy(ucx_worker *worker) {
    (void)xp_watch_set(&worker->ucx->base, &worker->wakeup, 0);
    ucx_pairs_free(worker);
    if (worker->handle != NULL) ucx_doors_destroy_with_worker(worker);
    if (worker->context != NULL) ucp_cleanup(worker->context);
    if (worker->config != NULL) ucp_config_release(worker->config);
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
    worker->ucx->stirred = true;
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

static ucs_status_t map(ucx_mr *mr, const ucx_worker *worker) {
    if (mr->handles[worker->index] != NULL) return UCS_OK;
    const ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = mr->base.buf,
        .length = mr->base.len};
    ucp_mem_h handle = NULL;
    (void)ucx_log_take();
    const ucs_status_t status = ucp_mem_map(worker->context, &params, &handle);
    if (status == UCS_OK) mr->handles[worker->index] = handle;
    return status;
}

/* A worker that is made later maps the memory when it first uses it. */
int ucx_pin(xp_mr *mr) {
    ucx_ctx *ucx = ucx_ctx_of(mr->ctx);
    for (size_t i = 0; i < ucx->worker_count; i++) {
        const ucs_status_t status = map(XP_CONTAINER(mr, ucx_mr, base), &ucx->workers[i]);
        if (status == UCS_OK) continue;
        ucx_unpin(mr);
        return ucx_error(&ucx->base.error, status, "cannot register memory with UCX");
    }
    return 0;
}

void ucx_unpin(xp_mr *mr) {
    const ucx_ctx *ucx = ucx_ctx_of(mr->ctx);
    ucp_mem_h *handles = XP_CONTAINER(mr, ucx_mr, base)->handles;
    for (size_t i = 0; i < ucx->worker_count; i++) {
        if (handles[i] != NULL) (void)ucp_mem_unmap(ucx->workers[i].context, handles[i]);
        handles[i] = NULL;
    }
}

ucs_status_t ucx_use_registration(ucx_worker *worker, const xp_op *op,
                                  ucp_request_param_t *params) {
    if (op == NULL || op->mr == NULL || op->len == 0) return UCS_OK;
    ucx_mr *mr = XP_CONTAINER(op->mr, ucx_mr, base);
    const ucs_status_t status = map(mr, worker);
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    params->memh = mr->handles[worker->index];
    return status;
}
