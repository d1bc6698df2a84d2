#include "tools/xport/reach.h"

#include <errno.h>

#include "core/error.h"

#define FIELD(name) offsetof(reach, name)

const flag reach_flags[] = {
    {"hosts", FLAG_TEXT, FIELD(hosts), NULL, "run the ranks there: HOST[=DATA_ADDRESS],...",
     .value_name = "LIST"},
    {"launcher", FLAG_TEXT, FIELD(launcher_words), NULL, "runs a program on {host}; else ssh",
     .value_name = "COMMAND"},
    {"agent", FLAG_TEXT, FIELD(agent), NULL, "xport on those hosts; else the path of this one",
     .value_name = "PATH"},
    {"address", FLAG_TEXT, FIELD(address), NULL, "listen here, not on loopback or the RDMA port",
     .value_name = "IP"},
    {0},
};

static int open_hosts(reach *way, xp_error *why) {
    if (!way->hosts) return xp_error_set(why, -EINVAL, "--launcher and --agent need --hosts");
    if (way->address) {
        return xp_error_set(why, -EINVAL,
                            "with --hosts, give each address as HOST=DATA_ADDRESS, not --address");
    }
    way->chosen = &way->remote.base;
    return hosts_open(&way->remote, way->hosts, way->launcher_words, way->agent, why);
}

int reach_open(reach *way, xp_error *why) {
    if (way->hosts || way->launcher_words || way->agent) return open_hosts(way, why);
    way->local = launcher_local(way->address);
    way->chosen = &way->local.base;
    return 0;
}

void reach_close(reach *way) {
    hosts_close(&way->remote);
    way->chosen = NULL;
}
