/* One rank's place in a launch: all that traffic code shares with the agent around it. */
#ifndef XPORT_BENCH_MEASURE_SEAT_H
#define XPORT_BENCH_MEASURE_SEAT_H

#include <stdatomic.h>

#include "bench/base/params.h"
#include "bench/measure/deck.h"
#include "bench/measure/meter.h"

#define NO_RANK UINT32_MAX

typedef struct seat {
    uint32_t rank;
    uint32_t ranks;
    uint32_t host_rank; /* among the ranks of its host */
    uint64_t nonce;     /* known only to this launch's ranks */
    size_t size;        /* with a mix, the mean */
    bench_params params;
    /* The first failure. A loop that sees error.code set returns it. */
    xp_error error;
    uint32_t lost_peer; /* the rank whose connection failed, if that is the failure */
    /* A wait needs no deadline of its own: the coordinator ends a launch in which this count
     * stands still on every rank. */
    _Atomic uint64_t progress;
    deck mix;
    meter gauge;
} seat;

static inline void seat_advance(seat *place) {
    const uint64_t count = atomic_load_explicit(&place->progress, memory_order_relaxed);
    atomic_store_explicit(&place->progress, count + 1, memory_order_relaxed);
}

void seat_spin(seat *place);

/* Keeps the core busy for --compute, as an application would, without calling the library. */
static inline void seat_compute(seat *place) {
    if (place->params.compute) seat_spin(place);
}

/* Where to write a failure: NULL once there is one. */
static inline xp_error *seat_why(seat *place) {
    return place->error.code ? NULL : &place->error;
}

/* Returns `rc`, from a call on the connection to `peer`, and notes if its death would explain it.
 */
int seat_suspect(seat *place, uint32_t peer, int rc);

#endif
