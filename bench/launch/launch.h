/* One set of fresh, connected agents, which measures cells of one row. */
#ifndef XPORT_BENCH_LAUNCH_LAUNCH_H
#define XPORT_BENCH_LAUNCH_LAUNCH_H

#include "bench/launch/cell.h"
#include "bench/launch/team.h"

typedef struct launch {
    team crew;
    const char *phase;
    json_t *hellos;    /* by rank */
    json_t *placement; /* by rank: {"host", "machine", "cpu"} */
    bool shared_cores;
    bool spans_hosts; /* loopback does not join all ranks */
} launch;

/* These return 0 or a negative errno, which launch_failure() explains. launch_free() always follows
 * launch_open(). */
int launch_open(launch *job, const launcher *reach, const cell *first, uint64_t timeout_ns);

/* The ranks' results are then the members' replies. */
int launch_measure(launch *job, const cell *what);
int launch_close(launch *job);
void launch_free(launch *job);

/* {"rank", "host", "phase", "cause", "errno"} */
json_t *launch_failure(const launch *job);

#endif
