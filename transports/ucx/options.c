/* The ucx backend's options. This file needs no UCX, and is linked into the library. */
#include "core/options.h"

static const xp_option options[] = {{0}};

const xp_backend xp_ucx_backend = {
    .name = "ucx",
    .options = options,
    .foreign_help = "A UCX setting, with or without UCX_ and in any case: tls=rc, rndv_thresh=16k",
    .needs = "UCX (libucp)"};
