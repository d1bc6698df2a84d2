/* Reduces the ranks-squared step times of a `shift` round to what a record keeps. */
#ifndef XPORT_BENCH_LAUNCH_RECORD_SHIFT_H
#define XPORT_BENCH_LAUNCH_RECORD_SHIFT_H

#include <jansson.h>

/* Takes "step_ns", if it is there, out of the round's "by_rank". Adds "hosts" to the round, which
 * is not yet among the record's, and folds the times into the record's "step_matrix". */
void record_reduce_shift(json_t *round, json_t *record);

#endif
