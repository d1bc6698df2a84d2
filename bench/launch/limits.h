#ifndef XPORT_BENCH_LAUNCH_LIMITS_H
#define XPORT_BENCH_LAUNCH_LIMITS_H

#include <sys/resource.h>

/* As many descriptors as the hard limit allows, for this process and the agents that it starts. */
static inline void process_allow_descriptors(void) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

#endif
