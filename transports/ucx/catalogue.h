/* Every setting that the loaded UCX has, read from the text that `ucx_info -f` would print. Its
 * tables cannot be walked instead: their layout changes between versions. */
#ifndef XPORT_TRANSPORTS_UCX_CATALOGUE_H
#define XPORT_TRANSPORTS_UCX_CATALOGUE_H

#include "transports/ucx/value.h"

typedef enum ucx_layer {
    UCX_LAYER_UCP,
    UCX_LAYER_TRANSPORT,
    UCX_LAYER_PROCESS, /* shared by all contexts */
    UCX_LAYER_LOADER,  /* read only as UCX is loaded */
} ucx_layer;

/* Returns the layer that reads `variable` ("UCX_TLS"), or -EINVAL naming the nearest setting,
 * which may be `own_key`, one of xport's. */
int ucx_catalogue_find(const char *variable, const char *own_key, ucx_syntax *syntax,
                       xp_error *why);

/* Has every layer parse its variables in the environment; -EINVAL if one cannot. */
int ucx_catalogue_check_environment(xp_error *why);

/* "UCX_RNDV_THRESH" as a spec writes it: "rndv_thresh". */
const char *ucx_key_of(const char *variable, char *out, size_t cap);

#endif
