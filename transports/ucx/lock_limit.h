/* Fitting UCX's RDMA queues into the locked-memory limit. */
#ifndef XPORT_TRANSPORTS_UCX_LOCK_LIMIT_H
#define XPORT_TRANSPORTS_UCX_LOCK_LIMIT_H

#include "transports/ucx/config.h"

/* Under a locked-memory limit too low for UCX's RDMA defaults, adds settings for small queues, as
 * if the spec had them. Call it once. */
void ucx_lock_limit_fit(ucx_config *config);

/* -ENOMEM if not even those fit, which UCX would find only as a connection is made. */
int ucx_lock_limit_check(xp_error *why);

#endif
