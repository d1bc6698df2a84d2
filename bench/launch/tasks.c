#include "bench/launch/tasks.h"

#include <errno.h>
#include <stdlib.h>

#include "bench/base/must.h"
#include "core/error.h"
#include "core/units.h"

/* SLURM_NTASKS will not do: a batch script has it too, and runs once. */
static const struct {
    const char *count;
    const char *index;
} starters[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
};

static uint32_t number_in(const char *variable) {
    const char *text = getenv(variable);
    uint64_t number = 0;
    return text && xp_parse_count(text, &number) ? (uint32_t)number : 0;
}

int tasks_meet(task_set *out, xp_error *why) {
    *out = (task_set){.index = number_in("PMIX_RANK"), .count = 1};
    size_t i = 0;
    while (i < COUNT_OF(starters) && !getenv(starters[i].count)) i++;
    const uint32_t count = i < COUNT_OF(starters) ? number_in(starters[i].count) : 0;
    if (count == 1) return 0;
    if (getenv("PMIX_NAMESPACE")) return tasks_meet_pmix(out, why);
    if (count == 0) return 0;
    out->index = number_in(starters[i].index);
    return xp_error_set(why, -ENOTSUP,
                        "started as %u tasks (%s) without PMIx, so they cannot find each other; "
                        "use 'srun --mpi=pmix' or Open MPI's mpirun, or run one task with --hosts",
                        count, starters[i].count);
}
