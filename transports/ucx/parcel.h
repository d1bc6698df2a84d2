/* A parcel is what must outlive a UCP request. It is apart from the connection and the operation,
 * so that those can go even if UCX never ends the request. */
#ifndef XPORT_TRANSPORTS_UCX_PARCEL_H
#define XPORT_TRANSPORTS_UCX_PARCEL_H

#include "transports/ucx/backend.h"

typedef struct ucx_parcel {
    xp_list node;
    ucx_conn *conn; /* NULL: an orphan */
    xp_op *op;      /* may be NULL */
    ucx_envelope envelope;
    uint8_t copy[];
} ucx_parcel;

/* Also points `params` at the parcel and at the registration of `op`. NULL: the connection has
 * been failed. */
ucx_parcel *ucx_parcel_create(ucx_conn *conn, xp_op *op, size_t copy_len,
                              ucp_request_param_t *params);

/* Takes what a UCP call returned. XP_KEPT: the callback will come. Otherwise the parcel is gone,
 * and the result is 0 or the errno with which the connection has been failed. */
int ucx_parcel_posted(ucx_parcel *parcel, ucs_status_ptr_t request);

/* The completion callback: ends the operation, or fails the connection. */
void ucx_parcel_complete(void *request, ucs_status_t status, void *arg);

void ucx_parcels_orphan(ucx_conn *conn);

#endif
