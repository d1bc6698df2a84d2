#include "tools/xport/mpirun.h"

#include <errno.h>

#include "bench/base/clock.h"
#include "bench/launch/limits.h"
#include "bench/launch/tasks.h"
#include "tools/xport/command.h"

#define CALL_TIMEOUT_NS (20 * XP_SECOND)

/* Never closed: the tasks leave when this process does, after it has printed and saved. */
static gate_launcher others;

/* These tasks end with 0, so that the job's status is the first task's. */
static int serve_first_task(gate *door) {
    xp_error why;
    return gate_serve(door, &why) ? complain(STATUS_FAILED, "%s", why.text) : STATUS_FINE;
}

void mpirun_join(void) {
    task_set tasks;
    xp_error why;
    int rc = tasks_meet(&tasks, &why);
    /* Every task has the same to say. */
    if (rc == -ENOTSUP) exit(tasks.index ? STATUS_USAGE : complain(STATUS_USAGE, "%s", why.text));
    if (!rc && tasks.index) exit(serve_first_task(&tasks.door));
    if (!rc && tasks.count > 1) {
        process_allow_descriptors();
        rc = gates_open(&others, GATE_TASK, tasks.passes, tasks.count - 1, CALL_TIMEOUT_NS, &why);
    }
    free(tasks.passes);
    if (rc) exit(complain(STATUS_FAILED, "%s", why.text));
}

gate_launcher *mpirun_tasks(void) {
    return others.count ? &others : NULL;
}
