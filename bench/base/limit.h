/* Limits of the process, named with their remedy. */
#ifndef XPORT_BENCH_BASE_LIMIT_H
#define XPORT_BENCH_BASE_LIMIT_H

#include "core/xport.h"

/* -EMFILE once this process has come near its limit on open files. */
int limit_check_descriptors(xp_error *why);

/* The error in errno, from starting `what`: a process or a thread. */
int limit_cannot_start(xp_error *why, const char *what);

#endif
