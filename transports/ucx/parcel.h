/* A parcel is what must outlive a UCP request. It is apart from the connection and the operation,
 * so that those can go even if UCX never ends the request. */
#ifndef XPORT_TRANSPORTS_UCX_PARCEL_H
#define XPORT_TRANSPORTS_UCX_PARCEL_H

#include "transports/ucx/backend.h"

typedef struct ucx_parcel {
    xp_list node;
    xp_list postponed;                                       /* in ucx_ctx.postponed */
    ucx_conn *conn;                                          /* NULL: an orphan */
    xp_op *op;                                               /* may be NULL */
    ucs_status_ptr_t (*call)(const struct ucx_parcel *self); /* into UCP */
    ucp_request_param_t params;
    const void *data;
    size_t len;
    ucx_envelope envelope;
    uint8_t copy[];
} ucx_parcel;

/* Its `params` name the parcel and the registration of `op`. NULL: the connection has been failed.
 */
ucx_parcel *ucx_parcel_create(ucx_conn *conn, xp_op *op, size_t copy_len);

/* Makes the call, now or by ucx_worker_progress(), and gives the parcel up. Its end ends the
 * operation. Returns -EPIPE if the connection has been failed. */
int ucx_parcel_post(ucx_parcel *parcel);
void ucx_parcels_post_postponed(ucx_ctx *ucx);

/* False if UCX found nothing to do. */
static inline bool ucx_worker_progress(ucx_worker *worker) {
    if (ucp_worker_progress(worker->handle) == 0 && xp_list_empty(&worker->ucx->postponed))
        return false;
    worker->turns++;
    if (!xp_list_empty(&worker->ucx->postponed)) ucx_parcels_post_postponed(worker->ucx);
    return true;
}

/* The completion callback: ends the operation, or fails the connection. */
void ucx_parcel_complete(void *request, ucs_status_t status, void *arg);

void ucx_parcels_orphan(ucx_conn *conn);

#endif
