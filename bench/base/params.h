/* The parameters of one measurement. A new one is a field here and a row in params.c. */
#ifndef XPORT_BENCH_BASE_PARAMS_H
#define XPORT_BENCH_BASE_PARAMS_H

#include "bench/base/flags.h"

#define RANKS_MAX 4096

typedef enum wait_mode { WAIT_AUTO, WAIT_SPIN, WAIT_SLEEP } wait_mode;
typedef enum buffer_policy { BUFFERS_HOT, BUFFERS_POOL, BUFFERS_FRESH } buffer_policy;
typedef enum pin_mode { PIN_CORE, PIN_NONE } pin_mode;

typedef struct bench_params {
    uint64_t time;
    uint64_t warmup;
    uint64_t ranks;
    uint64_t peers;
    uint64_t window;
    uint64_t batch;
    uint64_t burst;
    uint64_t senders;
    uint64_t compute;
    uint64_t wait;    /* a wait_mode */
    uint64_t buffers; /* a buffer_policy */
    uint64_t touch;
    uint64_t verify;
    uint64_t pin; /* a pin_mode */
} bench_params;

extern const flag param_flags[];

/* Replaces "auto" where placement decides it, so that agents and records see what is in force. */
bench_params params_settle(bench_params params, bool shared_cores);

/* Whether one set of processes and connections can serve both. */
bool params_share_launch(const bench_params *a, const bench_params *b);

#endif
