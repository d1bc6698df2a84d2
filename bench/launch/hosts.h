/* Starts agents on named hosts, through ssh or any command that passes stdin and stdout on. */
#ifndef XPORT_BENCH_LAUNCH_HOSTS_H
#define XPORT_BENCH_LAUNCH_HOSTS_H

#include <limits.h>

#include "bench/launch/launcher.h"
#include "bench/launch/remote_command.h"

typedef struct host_entry {
    const char *name;
    const char *address; /* NULL: the agent finds one */
} host_entry;

typedef struct hosts_launcher {
    launcher base;
    char *list; /* holds the entries' text */
    host_entry *entries;
    remote_command how;
    char agent[PATH_MAX];
    json_t *relayed; /* the set of stderr lines that the user has seen */
} hosts_launcher;

/* `list` is HOST[=DATA_ADDRESS],... With NULL, `words` is ssh and `agent` this program's path.
 * hosts_close() always follows. */
int hosts_open(hosts_launcher *out, const char *list, const char *words, const char *agent,
               xp_error *why);

/* Also takes a zeroed one. */
void hosts_close(hosts_launcher *self);

#endif
