/* How an agent is reached. The coordinator knows nothing else about where ranks run. */
#ifndef XPORT_BENCH_LAUNCH_LAUNCHER_H
#define XPORT_BENCH_LAUNCH_LAUNCHER_H

#include <sys/types.h>

#include "bench/base/channel.h"

typedef struct agent_handle {
    channel line;
    pid_t pid;           /* of a child of ours, if there is one */
    const char *host;    /* borrowed; NULL: the name that the agent gives */
    const char *address; /* borrowed: where it listens for data; NULL: loopback or an RDMA port */
} agent_handle;

/* Embedded first in each launcher's own struct. */
typedef struct launcher {
    /* Starts a fresh agent, without waiting for it. `env` is NULL or an object of strings to add to
     * its environment. */
    int (*start)(const struct launcher *self, uint32_t rank, uint32_t ranks, json_t *env,
                 agent_handle *out, xp_error *why);
    /* Gives the agent `grace_ns` to exit, ends it if it has not, and closes the channel. Unless it
     * exited well by itself, it returns an error that says what became of it. */
    int (*stop)(const struct launcher *self, agent_handle *handle, uint64_t grace_ns,
                xp_error *why);
} launcher;

/* For launchers whose agent is, or is behind, a child that speaks on its stdin and stdout. */
int process_start(char *const argv[], json_t *env, agent_handle *out, xp_error *why);
int process_stop(const launcher *self, agent_handle *handle, uint64_t grace_ns, xp_error *why);

typedef struct local_launcher {
    launcher base;
    const char *address;
} local_launcher;

/* Runs this program again on this host. `address` may be NULL. */
local_launcher launcher_local(const char *address);

#endif
