#ifndef XPORT_BENCH_LAUNCH_INTERRUPT_H
#define XPORT_BENCH_LAUNCH_INTERRUPT_H

/* From now on SIGINT, SIGTERM and SIGHUP only end the coordinator's waits, so that it can save. */
void interrupt_catch(void);

/* They end the process again. */
void interrupt_release(void);

/* The signal that came, or 0. */
int interrupt_signal(void);

#endif
