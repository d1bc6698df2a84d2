/* A command that measures may be one of several copies, under mpirun or srun. */
#ifndef XPORT_TOOLS_XPORT_MPIRUN_H
#define XPORT_TOOLS_XPORT_MPIRUN_H

#include "bench/launch/gates.h"

/* Returns only in the first copy, or the only one. The others start agents until it exits. Call it
 * before reading flags, so that a mistake in them is reported once. */
void mpirun_join(void);

/* The other copies, or NULL if there are none. It lasts as long as the process. */
gate_launcher *mpirun_tasks(void);

#endif
