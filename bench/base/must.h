/* Small allocations, without which the command cannot go on. Payload buffers are not among them. */
#ifndef XPORT_BENCH_BASE_MUST_H
#define XPORT_BENCH_BASE_MUST_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum exit_status {
    STATUS_FINE = 0,
    STATUS_REGRESSED = 1,
    STATUS_USAGE = 2,
    STATUS_FAILED = 3,
    STATUS_INCONCLUSIVE = 4,
} exit_status;

/* Returns `memory`, or ends the process if it is NULL. */
void *must(void *memory) __attribute__((returns_nonnull));

/* A zeroed array, which may be empty. */
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
