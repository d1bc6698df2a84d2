#ifndef XPORT_TRANSPORTS_UCX_OPTIONS_H
#define XPORT_TRANSPORTS_UCX_OPTIONS_H

#include "core/options.h"

/* options.c says what each means. */
typedef struct ucx_own_settings {
    uint64_t shm_workers;
} ucx_own_settings;

#endif
