/* What runs a spec's traffic inside an agent. The library is one driver; code that must bypass it
 * is another, and shares the seat, the meter, the buffers and the control of rounds. */
#ifndef XPORT_BENCH_AGENT_DRIVER_H
#define XPORT_BENCH_AGENT_DRIVER_H

#include "bench/base/wire.h"
#include "bench/measure/counters.h"
#include "bench/patterns/pattern.h"

/* Slots that fail write place->error and return its code. The process then ends with no further
 * call, so a failure needs no clean-up. */
typedef struct driver {
    size_t size; /* of `self`, which starts zeroed */

    /* These two also run in the coordinator, and load nothing. */
    int (*check)(const char *spec, const pattern *traffic, const bench_params *params,
                 xp_error *why);
    wire_set (*wires)(const char *spec);

    int (*open)(void *self, seat *place, const char *spec);
    int (*listen)(void *self, const char *address, char bound[XP_ADDRESS_MAX]);
    /* `addresses` maps each lower rank that `linked` joins to this one, in decimal, to its own. */
    int (*connect)(void *self, topology *linked, const json_t *addresses);
    void (*close)(void *self);

    /* A cell is enter(), a pass() to warm up, a timed pass(), and leave(). A pass waits for its
     * peers, and then starts, fills and stops place->gauge. */
    int (*enter)(void *self, const pattern *traffic);
    int (*pass)(void *self, const pattern *traffic);
    void (*leave)(void *self);

    /* 1 and `out` for connection number `index`, or 0 past the last. */
    int (*describe)(void *self, size_t index, xp_conn_info *out);

    /* Optional. Serves peers between cells. Returns a descriptor to sleep on, -EAGAIN to be
     * called again at once, or another negative errno if there is nothing to watch. */
    int (*idle)(void *self);
    /* Optional. */
    void (*counters)(void *self, counter_reading *out);
    /* Optional. Adds what was in force during the cell, such as "settings", to its result. */
    void (*annotate)(void *self, json_t *result);
} driver;

extern const driver library_driver, floor_driver;

const driver *driver_for(const char *spec);

#endif
