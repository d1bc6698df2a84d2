#ifndef XPORT_BENCH_BASE_CLOCK_H
#define XPORT_BENCH_BASE_CLOCK_H

#include "core/clock.h"

static inline uint64_t clock_now(void) {
    return xp_clock_ns(CLOCK_MONOTONIC);
}

/* Whole milliseconds for poll(), rounded up. */
static inline int clock_ms(uint64_t ns) {
    return (int)((ns + XP_MILLISECOND - 1) / XP_MILLISECOND);
}

#endif
