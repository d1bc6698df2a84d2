#include <limits.h>

#include "bench/launch/launcher.h"
#include "core/error.h"

static int local_start(const launcher *self, uint32_t rank, uint32_t ranks, json_t *env,
                       agent_handle *out, xp_error *why) {
    (void)rank, (void)ranks;
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return xp_error_errno(why, "cannot find this program");
    out->address = ((const local_launcher *)self)->address;
    return process_start((char *[]){program, "agent", NULL}, env, out, why);
}

local_launcher launcher_local(const char *address) {
    return (local_launcher){{local_start, process_stop}, address};
}
