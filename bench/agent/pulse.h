/* A thread that tells the coordinator that the agent lives and how far it has come, and ends the
 * process when the coordinator has gone, whatever the measuring thread is stuck in. */
#ifndef XPORT_BENCH_AGENT_PULSE_H
#define XPORT_BENCH_AGENT_PULSE_H

#include <pthread.h>

#include "bench/base/channel.h"
#include "bench/measure/seat.h"

typedef struct pulse {
    channel *line;
    const seat *place;
    uint64_t timeout_ns;
    pthread_mutex_t sending;
    bool running;
    int stop_fd;
    pthread_t thread;
} pulse;

int pulse_start(pulse *heart, xp_error *why);
void pulse_stop(pulse *heart);

/* The only way to write to the channel. Takes `message`. */
void pulse_send(pulse *heart, json_t *message);

#endif
