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
    json_t *hosts;     /* borrowed: each host's environment, by name */
    bool shared_cores;
    bool spans_hosts; /* loopback does not join all ranks */
} launch;

/* These return 0 or a negative errno, which launch_failure() explains. launch_free() always follows
 * launch_open(), which adds to `hosts` those that it lacks. */
int launch_open(launch *job, const launcher *reach, const cell *first, uint64_t timeout_ns,
                json_t *hosts);

/* In place of launch_open(): agents that load every backend and open none, for launch_close(). */
int launch_survey(launch *job, const launcher *reach, uint64_t timeout_ns, json_t *hosts);

/* The ranks' results are then the members' replies. */
int launch_measure(launch *job, const cell *what);

/* With `ask_libraries`, what the agents have loaded is added to `hosts`. */
int launch_close(launch *job, bool ask_libraries);
void launch_free(launch *job);

/* {"rank", "host", "phase", "cause", "errno"} */
json_t *launch_failure(const launch *job);

#endif
