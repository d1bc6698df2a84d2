/* The copies of this command that mpirun or srun started, which meet through PMIx. */
#ifndef XPORT_BENCH_LAUNCH_TASKS_H
#define XPORT_BENCH_LAUNCH_TASKS_H

#include "bench/launch/gate.h"

typedef struct task_set {
    uint32_t index;
    uint32_t count;
    gate door;         /* open in every task but the first */
    gate_pass *passes; /* in the first: the gates of the other count - 1; the caller frees it */
} task_set;

/* A command that was started alone is task 0 of 1. PMIx is done with when this returns. `index` is
 * also set on failure, as far as it is known. -ENOTSUP: there are several tasks, and no PMIx. */
int tasks_meet(task_set *out, xp_error *why);

/* The part of it that needs PMIx's headers. */
int tasks_meet_pmix(task_set *out, xp_error *why);

#endif
