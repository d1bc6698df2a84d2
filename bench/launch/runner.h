/* Measures cells in rounds. In each round every row gets fresh processes, in a seeded random order.
 * Neighbouring cells share a launch where they can. */
#ifndef XPORT_BENCH_LAUNCH_RUNNER_H
#define XPORT_BENCH_LAUNCH_RUNNER_H

#include "bench/launch/cell.h"
#include "bench/launch/launcher.h"

#define CELLS_MAX 16384

typedef struct runner runner;

/* All of it is borrowed until runner_free(). */
typedef struct run_plan {
    const cell *cells;
    size_t cell_count;
    const launcher *reach;
    uint64_t seed;
    uint64_t timeout_ns;
    /* Optional. Called before each measurement, while no rank is being timed. */
    void (*on_step)(void *arg, const runner *work, const cell *next);
    /* Optional. Called once for each entry of `failures`. */
    void (*on_failure)(void *arg, const json_t *failure);
    void *arg;
} run_plan;

struct runner {
    run_plan plan;
    uint64_t rounds;     /* that have ended */
    json_t *records;     /* one for each cell, in their order; "rounds" may be empty */
    json_t *hosts;       /* each one's environment, by name */
    json_t *failures;    /* the cells concerned get no further rounds */
    json_t *unavailable; /* optional rows that cannot run here */

    bool *dropped; /* by cell */
    unsigned short random[3];
};

/* Checks every cell, and starts nothing. */
int runner_init(runner *work, const run_plan *plan, xp_error *why);

/* Runs one more round. False if it was interrupted, or nothing is left to measure. */
bool runner_round(runner *work);

void runner_free(runner *work);

#endif
