/* Where the ranks run: the flags that say so, and the launcher that they choose. */
#ifndef XPORT_TOOLS_XPORT_REACH_H
#define XPORT_TOOLS_XPORT_REACH_H

#include "bench/base/flags.h"
#include "bench/launch/gates.h"
#include "bench/launch/hosts.h"

/* Starts zeroed. */
typedef struct reach {
    /* From reach_flags. */
    const char *hosts;
    const char *launcher_words;
    const char *agent;
    const char *server;
    const char *token;
    const char *address;

    const launcher *chosen; /* from reach_open() until reach_close() */
    local_launcher local;
    hosts_launcher remote;
    gate_launcher served;
} reach;

extern const flag reach_flags[];
/* Those without --address, for a command that sends no data. */
extern const flag *const reach_host_flags;

/* 0, -EINVAL for bad usage, or another negative errno if a server will not have us. It starts no
 * agent. */
int reach_open(reach *way, uint64_t timeout_ns, xp_error *why);

/* May be called whether or not reach_open() was, or succeeded. */
void reach_close(reach *way);

#endif
