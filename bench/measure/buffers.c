#include "bench/measure/buffers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/must.h"
#include "bench/base/textfile.h"
#include "core/error.h"

#define CACHE_LINE ((size_t)64)
#define MIB ((size_t)1 << 20)

/* Small enough to stay in the cache, and within the common locked-memory limit. */
#define HOT_BYTES MIB
#define POOL_BYTES_MIN (64 * MIB)
#define IN_FLIGHT_MAX ((size_t)64)

#define GIB 0x1p30
#define PROCESS_BYTES MIB /* the least that a rank needs besides its buffers */
#define USABLE_SHARE 0.9

static int map(size_t len, void **out, xp_error *why) {
    void *memory =
        mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) return xp_error_errno(why, "cannot map %zu bytes of buffers", len);
    *out = memory;
    return 0;
}

static size_t stride_of(size_t size) {
    return roundup(MAX(size, 1), CACHE_LINE);
}

/* Of the cache that one core can use. On AMD, sysconf() adds up those of the whole package. */
static size_t pool_bytes(void) {
    char kib[32] = "";
    textfile_line(kib, sizeof kib, "/sys/devices/system/cpu/cpu0/cache/index3/size");
    return MAX(2 * strtoul(kib, NULL, 10) * 1024, POOL_BYTES_MIN);
}

static size_t slot_count(buffer_policy policy, size_t stride) {
    const size_t slots = MAX((policy == BUFFERS_HOT ? HOT_BYTES : pool_bytes()) / stride, 2);
    return policy == BUFFERS_POOL ? slots : MIN(slots, IN_FLIGHT_MAX);
}

/* Less than a page cannot be mapped afresh; the nearest thing is memory that has gone cold. */
static buffers lay_out(buffer_policy policy, size_t size, bool exclusive) {
    if (policy == BUFFERS_FRESH && size < (size_t)getpagesize()) policy = BUFFERS_POOL;
    buffers set = {.size = size, .shared = policy == BUFFERS_HOT && !exclusive};
    set.slots = set.shared ? 1 : slot_count(policy, stride_of(size));
    if (policy != BUFFERS_FRESH) set.region_len = set.slots * stride_of(size);
    return set;
}

size_t buffers_bytes(buffer_policy policy, size_t size, bool exclusive) {
    return lay_out(policy, size, exclusive).slots * stride_of(size);
}

int buffers_check_room(uint64_t ranks, size_t bytes, xp_error *why) {
    const double needed = (double)ranks * (double)(bytes + PROCESS_BYTES);
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * getpagesize();
    if (needed <= memory * USABLE_SHARE) return 0;
    return xp_error_set(why, -ENOMEM,
                        "%" PRIu64
                        " ranks need at least %.1f GiB of memory, too much of this host's "
                        "%.1f GiB; use smaller --sizes or fewer --ranks",
                        ranks, needed / GIB, memory / GIB);
}

int buffers_open(buffers *set, buffer_policy policy, size_t size, bool exclusive, xp_error *why) {
    *set = lay_out(policy, size, exclusive);
    if (!set->region_len) return 0;

    void *region = NULL;
    const int rc = map(set->region_len, &region, why);
    if (rc) return rc;
    set->region = region;
    set->spare = must_calloc(set->slots, sizeof *set->spare);
    for (size_t i = 0; i < set->slots; i++) set->spare[i] = set->region + i * stride_of(size);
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
