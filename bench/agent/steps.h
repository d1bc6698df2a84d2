/* What an agent does for each order. */
#ifndef XPORT_BENCH_AGENT_STEPS_H
#define XPORT_BENCH_AGENT_STEPS_H

#include "bench/agent/driver.h"
#include "bench/agent/pulse.h"

typedef struct agent {
    pulse heart;
    const driver *engine;
    void *self; /* the driver's */
    topology *linked;
    wire_set wires;
    seat place;
} agent;

/* Each adds to `reply`, or writes place.error and returns its code. */
typedef int agent_step(agent *rank, const json_t *order, json_t *reply);

agent_step step_survey, step_leave, step_open, step_connect, step_measure, step_close;

#endif
