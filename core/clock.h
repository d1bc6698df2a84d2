#ifndef XPORT_CORE_CLOCK_H
#define XPORT_CORE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define XP_MICROSECOND UINT64_C(1000)
#define XP_MILLISECOND UINT64_C(1000000)
#define XP_SECOND UINT64_C(1000000000)

static inline uint64_t xp_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * XP_SECOND + (uint64_t)now.tv_nsec;
}

#endif
