#include "transports/ucx/parcel.h"

#include <stdlib.h>

ucx_parcel *ucx_parcel_create(ucx_conn *conn, xp_op *op, size_t copy_len) {
    ucx_parcel *parcel = malloc(sizeof *parcel + copy_len);
    if (parcel == NULL) {
        ucx_conn_fail(conn, UCS_ERR_NO_MEMORY, "cannot queue a transfer");
        return NULL;
    }
    parcel->params = (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .user_data = parcel};
    const ucs_status_t status = ucx_use_registration(conn->worker->site, op, &parcel->params);
    if (status != UCS_OK) {
        free(parcel);
        ucx_conn_fail(conn, status, "cannot register memory with UCX");
        return NULL;
    }
    parcel->conn = conn;
    parcel->op = op;
    xp_list_append(&conn->parcels, &parcel->node);
    conn->parcel_count++;
    return parcel;
}

static void finish(ucx_parcel *parcel, ucs_status_t status) {
    ucx_conn *conn = parcel->conn;
    xp_op *op = parcel->op;
    xp_list_remove(&parcel->node);
    free(parcel);
    if (conn == NULL) return;
    conn->parcel_count--;
    if (status != UCS_OK)
        ucx_conn_fail(conn, status, "a UCX transfer failed");
    else if (op != NULL)
        xp_op_done(op);
}

/* The callback may run, and free the parcel, before the call returns a request. */
static int call(ucx_parcel *parcel) {
    ucx_worker *worker = parcel->conn->worker;
    ucs_status_ptr_t request = parcel->call(parcel);
    if (UCS_PTR_IS_PTR(request))
        ucx_stir(worker);
    else
        finish(parcel, UCS_PTR_STATUS(request));
    return UCS_PTR_IS_ERR(request) ? -EPIPE : 0;
}

int ucx_parcel_post(ucx_parcel *parcel) {
    if (!ucx_must_postpone(parcel->conn)) return call(parcel);
    xp_list_append(&parcel->conn->worker->ucx->postponed, &parcel->postponed);
    return 0;
}

void ucx_parcels_post_postponed(ucx_ctx *ucx) {
    XP_LIST_EACH(node, &ucx->postponed) {
        ucx_parcel *parcel = XP_CONTAINER(node, ucx_parcel, postponed);
        xp_list_remove(node);
        xp_conn_wake(&parcel->conn->base); /* it may have been refused room meanwhile */
        (void)call(parcel);
    }
}

void ucx_parcel_complete(void *request, ucs_status_t status, void *arg) {
    ucx_parcel *parcel = arg;
    if (parcel->conn != NULL) xp_conn_wake(&parcel->conn->base);
    finish(parcel, status);
    ucp_request_free(request);
}

void ucx_parcels_orphan(ucx_conn *conn) {
    XP_LIST_EACH(node, &conn->parcels) {
        XP_CONTAINER(node, ucx_parcel, node)->conn = NULL;
        xp_list_remove(node);
        xp_list_append(&conn->worker->orphans, node);
    }
}
