#include "transports/ucx/parcel.h"

#include <stdlib.h>

ucx_parcel *ucx_parcel_create(ucx_conn *conn, xp_op *op, size_t copy_len,
                              ucp_request_param_t *params) {
    const ucs_status_t status = ucx_use_registration(conn->worker->site, op, params);
    if (status != UCS_OK) {
        ucx_conn_fail(conn, status, "cannot register memory with UCX");
        return NULL;
    }
    ucx_parcel *parcel = malloc(sizeof *parcel + copy_len);
    if (parcel == NULL) {
        ucx_conn_fail(conn, UCS_ERR_NO_MEMORY, "cannot queue a transfer");
        return NULL;
    }
    parcel->conn = conn;
    parcel->op = op;
    xp_list_append(&conn->parcels, &parcel->node);
    conn->parcel_count++;
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
    params->user_data = parcel;
    return parcel;
}

static int finish(ucx_parcel *parcel, ucs_status_t status) {
    ucx_conn *conn = parcel->conn;
    xp_list_remove(&parcel->node);
    free(parcel);
    if (conn == NULL) return 0;
    conn->parcel_count--;
    return status == UCS_OK ? 0 : ucx_conn_fail(conn, status, "a UCX transfer failed");
}

int ucx_parcel_posted(ucx_parcel *parcel, ucs_status_ptr_t request) {
    if (!UCS_PTR_IS_PTR(request)) return finish(parcel, UCS_PTR_STATUS(request));
    ucx_stir(parcel->conn->worker);
    return XP_KEPT;
}

void ucx_parcel_complete(void *request, ucs_status_t status, void *arg) {
    ucx_parcel *parcel = arg;
    if (parcel->conn != NULL && status == UCS_OK) {
        if (parcel->op != NULL) xp_op_done(parcel->op);
        xp_conn_wake(&parcel->conn->base);
    }
    (void)finish(parcel, status);
    ucp_request_free(request);
}

void ucx_parcels_orphan(ucx_conn *conn) {
    XP_LIST_EACH(node, &conn->parcels) {
        XP_CONTAINER(node, ucx_parcel, node)->conn = NULL;
        xp_list_remove(node);
        xp_list_append(&conn->worker->orphans, node);
    }
}
