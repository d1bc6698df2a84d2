#include "tools/xport/reach.h"

#include <errno.h>

#include "core/error.h"

#define FIELD(name) offsetof(reach, name)

const flag reach_flags[] = {
    {"hosts", FLAG_TEXT, FIELD(hosts), NULL, "run the ranks there: HOST[=DATA_ADDRESS],...",
     .value_name = "LIST"},
    {"launcher", FLAG_TEXT, FIELD(launcher_words), NULL, "runs a program on {host}; else ssh",
     .value_name = "COMMAND"},
    {"address", FLAG_TEXT, FIELD(address), NULL, "listen here, not on loopback or the RDMA port",
     .value_name = "IP"},
    {0},
};

static int open_hosts(reach *way, xp_error *why) {
    (void)way;
    return xp_error_set(why, -ENOTSUP, "this build cannot start ranks on other hosts");
}

int reach_open(reach *way, xp_error *why) {
    if (way->hosts || way->launcher_words) return open_hosts(way, why);
    way->local = launcher_local(way->address);
    way->chosen = &way->local.base;
    return 0;
}

void reach_close(reach *way) {
    way->chosen = NULL;
}
