#include "bench/patterns/pattern.h"

#include <string.h>
#include <sys/param.h>

const pattern *const patterns[] = {
    &pingpong_pattern,
    &stream_pattern,
    &bistream_pattern,
    NULL,
};

const pattern *pattern_find(const char *name) {
    for (const pattern *const *row = patterns; *row; row++) {
        if (strcmp((*row)->name, name) == 0) return *row;
    }
    return NULL;
}

bool topology_all(uint32_t low, uint32_t high, uint32_t ranks) {
    return low < high && high < ranks;
}

bool topology_joins(topology *linked, uint32_t a, uint32_t b, uint32_t ranks) {
    return a != b && linked(MIN(a, b), MAX(a, b), ranks);
}
