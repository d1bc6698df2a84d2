#include "tools/xport/reach.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "tools/xport/mpirun.h"

#define FIELD(name) offsetof(reach, name)

const flag reach_flags[] = {
    {"address", FLAG_TEXT, FIELD(address), NULL, "listen here, not on loopback or the RDMA port",
     .value_name = "IP"},
    {"hosts", FLAG_TEXT, FIELD(hosts), NULL, "run the ranks there: HOST[=DATA_ADDRESS],...",
     .value_name = "LIST"},
    {"launcher", FLAG_TEXT, FIELD(launcher_words), NULL, "runs a program on {host}; else ssh",
     .value_name = "COMMAND"},
    {"agent", FLAG_TEXT, FIELD(agent), NULL, "xport on those hosts; else the path of this one",
     .value_name = "PATH"},
    {"server", FLAG_TEXT, FIELD(server), NULL, "run half the ranks on this 'xport serve'",
     .value_name = "HOST:PORT"},
    {"token", FLAG_TEXT, FIELD(token), NULL, "what that server printed; else $XPORT_TOKEN",
     .value_name = "TOKEN"},
    {0},
};

const flag *const reach_host_flags = reach_flags + 1;

static int open_hosts(reach *way, xp_error *why) {
    if (!way->hosts) return xp_error_set(why, -EINVAL, "--launcher and --agent need --hosts");
    if (way->address) {
        return xp_error_set(why, -EINVAL,
                            "with --hosts, give each address as HOST=DATA_ADDRESS, not --address");
    }
    way->chosen = &way->remote.base;
    return hosts_open(&way->remote, way->hosts, way->launcher_words, way->agent, why);
}

static int open_server(reach *way, uint64_t timeout_ns, xp_error *why) {
    if (!way->server) return xp_error_set(why, -EINVAL, "--token needs --server");
    const char *token = way->token ? way->token : getenv("XPORT_TOKEN");
    if (!token || strlen(token) != GATE_TOKEN_LEN) {
        return xp_error_set(why, -EINVAL,
                            "--server needs the token of %d characters that 'xport serve' printed, "
                            "in --token or $XPORT_TOKEN",
                            GATE_TOKEN_LEN);
    }
    gate_pass pass;
    snprintf(pass.place, sizeof pass.place, "%s", way->server);
    snprintf(pass.token, sizeof pass.token, "%s", token);
    unsetenv("XPORT_TOKEN"); /* agents have no use for it */
    const int rc = gates_open(&way->served, GATE_SERVER, &pass, 1, timeout_ns, why);
    way->served.here.address = way->address;
    way->chosen = &way->served.base;
    return rc;
}

static int open_tasks(reach *way, gate_launcher *tasks, xp_error *why) {
    if (way->address && *tasks->host) {
        return xp_error_set(why, -EINVAL, "--address names one host, but the tasks are on several");
    }
    tasks->here.address = way->address;
    way->chosen = &tasks->base;
    return 0;
}

int reach_open(reach *way, uint64_t timeout_ns, xp_error *why) {
    const bool hosts = way->hosts || way->launcher_words || way->agent;
    const bool server = way->server || way->token;
    gate_launcher *tasks = mpirun_tasks();
    if (hosts + server + (tasks != NULL) > 1) {
        return xp_error_set(
            why, -EINVAL, "use only one of --hosts, --server and several tasks of mpirun or srun");
    }
    if (hosts) return open_hosts(way, why);
    if (server) return open_server(way, timeout_ns, why);
    if (tasks) return open_tasks(way, tasks, why);
    way->local = launcher_local(way->address);
    way->chosen = &way->local.base;
    return 0;
}

void reach_close(reach *way) {
    hosts_close(&way->remote);
    gates_close(&way->served);
    way->chosen = NULL;
}
