#include "bench/measure/buffers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/must.h"
#include "core/error.h"

#define CACHE_LINE ((size_t)64)
#define MIB ((size_t)1 << 20)

/* Small enough to stay in the cache, and within the common locked-memory limit. */
#define HOT_BYTES MIB
#define POOL_BYTES_MIN (64 * MIB)
#define IN_FLIGHT_MAX ((size_t)64)

static int map(size_t len, void **out, xp_error *why) {
    void *memory =
        mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) return xp_error_errno(why, "cannot map %zu bytes of buffers", len);
    *out = memory;
    return 0;
}

static size_t slot_count(buffer_policy policy, size_t stride) {
    const long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    const size_t pool = MAX(2 * (size_t)MAX(cache, 0), POOL_BYTES_MIN);
    const size_t slots = MAX((policy == BUFFERS_HOT ? HOT_BYTES : pool) / stride, 2);
    return policy == BUFFERS_POOL ? slots : MIN(slots, IN_FLIGHT_MAX);
}

int buffers_open(buffers *set, buffer_policy policy, size_t size, bool exclusive, xp_error *why) {
    /* Less than a page cannot be mapped afresh; the nearest thing is memory that has gone cold. */
    if (policy == BUFFERS_FRESH && size < (size_t)getpagesize()) policy = BUFFERS_POOL;
    const size_t stride = roundup(MAX(size, 1), CACHE_LINE);
    *set = (buffers){.size = size, .shared = policy == BUFFERS_HOT && !exclusive};
    set->slots = set->shared ? 1 : slot_count(policy, stride);
    if (policy == BUFFERS_FRESH) return 0;

    void *region = NULL;
    const int rc = map(set->slots * stride, &region, why);
    if (rc) return rc;
    set->region = region;
    set->region_len = set->slots * stride;
    set->spare = must_calloc(set->slots, sizeof *set->spare);
    for (size_t i = 0; i < set->slots; i++) set->spare[i] = set->region + i * stride;
    return 0;
}

void buffers_close(buffers *set) {
    if (set->region) munmap(set->region, set->region_len);
    free(set->spare);
    *set = (buffers){0};
}

static size_t wrap(const buffers *set, size_t index) {
    return index < set->slots ? index : index - set->slots;
}

int buffers_take(buffers *set, void **out, xp_error *why) {
    if (set->shared) {
        *out = set->region;
        return 0;
    }
    if (set->taken == set->slots) return -EAGAIN;
    set->taken++;
    if (!set->region) return map(set->size, out, why);
    *out = set->spare[set->first_spare];
    set->first_spare = wrap(set, set->first_spare + 1);
    return 0;
}

void buffers_give(buffers *set, void *buffer) {
    if (set->shared) return;
    if (set->region) {
        set->spare[wrap(set, set->first_spare + set->slots - set->taken)] = buffer;
    } else {
        munmap(buffer, set->size);
    }
    set->taken--;
}
