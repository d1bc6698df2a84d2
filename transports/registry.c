#include "core/options.h"

extern const xp_backend xp_tcp_backend;
extern const xp_backend xp_verbs_backend;
extern const xp_backend xp_ucx_backend;

const xp_backend *const xp_backends[] = {&xp_tcp_backend, &xp_verbs_backend, &xp_ucx_backend, NULL};
