/* The ucx backend's options. This file needs no UCX, and is linked into the library. */
#include "transports/ucx/options.h"

static const xp_option options[] = {
    {"shm_workers", XP_OPTION_COUNT, offsetof(ucx_own_settings, shm_workers), 1, 4096, "8",
     "Peers in shared memory that get a UCP worker each; further ones share those. A peer that is "
     "killed as it sends can block the others on its worker",
     NULL},
    {0}};

const xp_backend xp_ucx_backend = {
    .name = "ucx",
    .options = options,
    .foreign_help = "A UCX setting, with or without UCX_ and in any case: tls=rc, rndv_thresh=16k",
    .needs = "UCX (libucp)"};
