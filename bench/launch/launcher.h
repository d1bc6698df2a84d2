/* How an agent is reached. The coordinator knows nothing else about where ranks run. */
#ifndef XPORT_BENCH_LAUNCH_LAUNCHER_H
#define XPORT_BENCH_LAUNCH_LAUNCHER_H

#include <limits.h>
#include <sys/param.h>
#include <sys/types.h>

#include "bench/base/channel.h"
#include "bench/launch/stderr_log.h"

typedef struct agent_handle {
    channel line;
    pid_t pid;           /* of a child of ours, if there is one */
    const char *host;    /* borrowed; NULL: the name that the agent gives */
    const char *address; /* borrowed: where it listens for data; NULL: the agent chooses */
    stderr_log log;      /* if it is open, process_start() makes it the child's stderr */
    uint64_t gone_by_ns; /* how long stop() without grace may wait to see it go */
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
    uint32_t host_count;     /* 0: it is not known */
    uint32_t starts_at_once; /* agents of a host that have yet to speak; 0: any number */
} launcher;

/* Ranks lie over the hosts in blocks whose sizes differ by one at most. Spare hosts come last. */
static inline uint32_t launcher_host_index(const launcher *self, uint32_t rank, uint32_t ranks) {
    return rank * MIN(self->host_count, ranks) / ranks;
}

/* For launchers whose agent is, or is behind, a child that speaks on its stdin and stdout. */
int process_start(char *const argv[], json_t *env, agent_handle *out, xp_error *why);
int process_stop(const launcher *self, agent_handle *handle, uint64_t grace_ns, xp_error *why);
/* The same, with `subject` for the child in errors. */
int process_end(agent_handle *handle, const char *subject, uint64_t grace_ns, xp_error *why);
int process_own_path(char out[PATH_MAX], xp_error *why);

typedef struct local_launcher {
    launcher base;
    const char *address;
} local_launcher;

/* Runs this program again on this host. `address` may be NULL. */
local_launcher launcher_local(const char *address);

#endif
