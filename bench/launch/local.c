#include "bench/launch/launcher.h"

static int local_start(const launcher *self, uint32_t rank, uint32_t ranks, json_t *env,
                       agent_handle *out, xp_error *why) {
    (void)rank, (void)ranks;
    char program[PATH_MAX];
    const int rc = process_own_path(program, why);
    if (rc) return rc;
    out->address = ((const local_launcher *)self)->address;
    return process_start((char *[]){program, "agent", NULL}, env, out, why);
}

local_launcher launcher_local(const char *address) {
    return (local_launcher){{.start = local_start, .stop = process_stop}, address};
}
