/* What every part of the verbs backend starts from. */
#ifndef XPORT_TRANSPORTS_VERBS_BASE_H
#define XPORT_TRANSPORTS_VERBS_BASE_H

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "core/transport.h"

typedef enum verbs_unit_kind {
    VERBS_RING_GRANT = XP_UNIT_BACKEND, /* write to my ring */
    VERBS_RING_STOP,                    /* I want to sleep */
    VERBS_RING_STOPPED,                 /* all that I wrote is ahead of this */
    VERBS_CLEAR_TO_WRITE,               /* here is the buffer for your offer */
    VERBS_READ_DONE,                    /* I have read your offer */
    VERBS_WRITE_DONE,                   /* I have filled your buffer */
} verbs_unit_kind;

typedef struct verbs_ctx verbs_ctx;
typedef struct verbs_conn verbs_conn;

#endif
