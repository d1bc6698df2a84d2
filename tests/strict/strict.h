/* A layer over real libibverbs that is as unforgiving as an adapter, and imitates other devices.
 * Preload it or link it first. A breach of a device's rules prints its name and aborts.
 *
 * $XPORT_TEST_DEVICE names a row of the table in device.c; it is read as each device is opened. */
#ifndef XPORT_TESTS_STRICT_STRICT_H
#define XPORT_TESTS_STRICT_STRICT_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* What the device has seen, counted apart from the library's own counters. */
typedef struct strict_tally {
    uint64_t doorbells;
    uint64_t requests;
    uint64_t signalled;
    uint64_t longest;    /* bytes in one work request */
    uint64_t most_reads; /* in flight on one queue pair */
    int64_t objects;     /* that the plugin holds */
    int64_t pinned;      /* bytes */
    int64_t readable;    /* bytes that a peer could read now */
    int64_t writable;    /* and write */
    uint8_t rnr_timer;   /* codes and counts, as last set on a queue pair */
    uint8_t ack_timeout;
    uint8_t retries;
    uint8_t rnr_retries;
} strict_tally;

strict_tally strict_read(void);
void strict_reset_peaks(void);

/* The plugin's `nth` allocating call from now fails with ENOMEM; 0 for none. */
void strict_fail_call(uint32_t nth);
bool strict_failed(void);

#pragma GCC visibility pop

#endif
