/* The agents of one launch, as the coordinator sees them: orders out, answers in, and who is to
 * blame when an answer does not come. */
#ifndef XPORT_BENCH_LAUNCH_TEAM_H
#define XPORT_BENCH_LAUNCH_TEAM_H

#include <stdbool.h>

#include "bench/launch/launcher.h"

typedef struct member {
    agent_handle handle;
    bool started;
    json_t *reply; /* to the latest order */
    uint64_t progress;
    uint64_t heard_ns;
} member;

typedef struct team_failure {
    xp_error error; /* -EINTR: the user interrupted */
    uint32_t rank;
    bool own; /* the rank lives and reported it, and not about a connection */
} team_failure;

typedef struct team {
    const launcher *reach;
    uint64_t timeout_ns;
    uint32_t size;
    json_t *env;   /* borrowed */
    bool reversed; /* the first rank runs where the launcher would put the last */
    member *members;
    int epoll_fd;
    uint64_t waited_ns; /* the clock of deadlines, which skips time spent suspended */
    bool suspended;     /* the coordinator was, during the latest team_gather() */
    team_failure failure;
} team;

/* These return 0 or failure.error.code. Only team_free() may follow a failure.
 *
 * The caller sets the fields above `members`, and zeroes the rest. Agents that the launcher holds
 * back start while "hello" is gathered. */
int team_start(team *crew);

/* Takes `order`. */
int team_send(team *crew, uint32_t rank, json_t *order);

/* Waits until every member has a `reply` of this type. */
int team_gather(team *crew, const char *type);

/* Waits for the agents, which were told to close, to exit. */
int team_dismiss(team *crew);

/* Ends the agents that are left. */
void team_free(team *crew);

#endif
