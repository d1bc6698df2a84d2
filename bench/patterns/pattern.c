#include "bench/patterns/pattern.h"

#include <string.h>
#include <sys/param.h>

const pattern *const patterns[] = {
    &pingpong_pattern, &stream_pattern,    &bistream_pattern,
    &incast_pattern,   &shift_pattern,     &random_pattern,
    &pairs_pattern,    &allreduce_pattern, NULL,
};

const pattern *pattern_find(const char *name) {
    for (const pattern *const *row = patterns; *row; row++) {
        if (strcmp((*row)->name, name) == 0) return *row;
    }
    return NULL;
}

bench_params pattern_settle(const pattern *traffic, bench_params params, uint64_t hosts) {
    const uint64_t usual = MAX(traffic->usual.ranks, 2);
    if (params.ranks == FLAG_AUTO) params.ranks = MIN(MAX(usual, hosts), traffic->ranks_max);
    if (params.burst == FLAG_AUTO && traffic->usual.burst) params.burst = traffic->usual.burst;
    return params;
}

bool topology_all(uint32_t low, uint32_t high, uint32_t ranks) {
    return low < high && high < ranks;
}

bool topology_joins(topology *linked, uint32_t a, uint32_t b, uint32_t ranks) {
    return a != b && linked(MIN(a, b), MAX(a, b), ranks);
}
