/* Message buffers for one direction, under a buffer policy. */
#ifndef XPORT_BENCH_MEASURE_BUFFERS_H
#define XPORT_BENCH_MEASURE_BUFFERS_H

#include "bench/base/params.h"

typedef struct buffers {
    size_t size;
    uint8_t *region; /* NULL: each buffer is mapped when taken, and unmapped when given back */
    size_t region_len;
    size_t slots;
    bool shared;     /* one buffer serves all messages at once, as nobody looks at its bytes */
    uint8_t **spare; /* a ring, so that a pool is walked through evenly */
    size_t first_spare;
    size_t taken;
} buffers;

/* `exclusive`: no buffer may serve two messages at once. */
int buffers_open(buffers *set, buffer_policy policy, size_t size, bool exclusive, xp_error *why);

/* The most memory that such a set takes. */
size_t buffers_bytes(buffer_policy policy, size_t size, bool exclusive);

/* -ENOMEM unless this host can hold `ranks` ranks with `bytes` of buffers each. The kernel would
 * grant the mappings, and then kill a process. */
int buffers_check_room(uint64_t ranks, size_t bytes, xp_error *why);

/* Also for a zeroed set, which it leaves behind. */
void buffers_close(buffers *set);

/* -EAGAIN: all are taken. */
int buffers_take(buffers *set, void **out, xp_error *why);
void buffers_give(buffers *set, void *buffer);

#endif
