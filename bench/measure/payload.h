/* What an application does to the bytes of a message. */
#ifndef XPORT_BENCH_MEASURE_PAYLOAD_H
#define XPORT_BENCH_MEASURE_PAYLOAD_H

#include <stddef.h>
#include <stdint.h>

/* Every byte depends on its offset, on `number` and on `stream`, so that a message that is stale,
 * shifted or misrouted differs. */
void payload_fill(void *data, size_t len, uint64_t stream, uint64_t number);

/* The offset of the first byte that payload_fill() would not have written, or `len`. */
size_t payload_check(const void *data, size_t len, uint64_t stream, uint64_t number);

/* Loads every byte. */
void payload_read(const void *data, size_t len);

#endif
