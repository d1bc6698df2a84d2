/* Where the ranks run: the flags that say so, and the launcher that they choose. */
#ifndef XPORT_TOOLS_XPORT_REACH_H
#define XPORT_TOOLS_XPORT_REACH_H

#include "bench/base/flags.h"
#include "bench/launch/hosts.h"

/* Starts zeroed. */
typedef struct reach {
    /* From reach_flags. */
    const char *hosts;
    const char *launcher_words;
    const char *agent;
    const char *address;

    const launcher *chosen; /* from reach_open() until reach_close() */
    local_launcher local;
    hosts_launcher remote;
} reach;

extern const flag reach_flags[];

/* 0, or a negative errno for bad usage. It starts no agent. */
int reach_open(reach *way, xp_error *why);

/* May be called whether or not reach_open() was, or succeeded. */
void reach_close(reach *way);

#endif
