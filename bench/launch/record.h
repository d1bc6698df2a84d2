/* Result records, as docs/results.md describes them. Only raw rounds are written here. */
#ifndef XPORT_BENCH_LAUNCH_RECORD_H
#define XPORT_BENCH_LAUNCH_RECORD_H

#include "bench/launch/launch.h"

json_t *record_new(const cell *what);

/* Adds what launch_measure() has just gathered. A failure is left in the launch. */
int record_add_round(json_t *record, const cell *what, launch *job, uint64_t round);

#endif
