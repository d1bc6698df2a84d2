/* Tells whether this process was stopped and continued, which a busy machine cannot imitate. */
#ifndef XPORT_BENCH_AGENT_CONTINUED_H
#define XPORT_BENCH_AGENT_CONTINUED_H

#include <stdbool.h>

/* Before any thread starts. */
void continued_watch(void);

/* Whether it was, since the last call. */
bool continued_take(void);

#endif
