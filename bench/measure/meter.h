/* One rank's stopwatch and tally for one pass, be it the warm-up or the timed one. */
#ifndef XPORT_BENCH_MEASURE_METER_H
#define XPORT_BENCH_MEASURE_METER_H

#include "bench/base/clock.h"
#include "bench/measure/histogram.h"

typedef struct meter {
    uint64_t duration_ns;
    uint64_t trips_min; /* round trips to make even when time is up */
    uint64_t start_ns;
    uint64_t deadline_ns;
    uint64_t elapsed_ns;
    uint64_t cpu_ns;
    /* At the reset, since reading the second would disturb the timed part. */
    uint64_t reset_ns;
    double queued_ns;
    /* What this rank sent or got back, and knows to have arrived while its clock ran. No message
     * is counted by two ranks. */
    uint64_t messages;
    uint64_t bytes;
    uint64_t flows; /* those among which fairness is judged */
    double flow_squares;
    json_t *detail; /* optional and owned: a pattern's own findings, saved with the round */
    histogram round_trips;
} meter;

/* `gauge` is zeroed or was used before. */
void meter_reset(meter *gauge, uint64_t duration_ns, bool timed);
void meter_start(meter *gauge);
void meter_stop(meter *gauge);
/* On the thread that reset it, as soon as the pass has ended. */
json_t *meter_save(const meter *gauge);

static inline void meter_count(meter *gauge, uint64_t messages, uint64_t size) {
    gauge->messages += messages;
    gauge->bytes += messages * size;
}

/* One flow's part of `messages`. */
static inline void meter_count_flow(meter *gauge, uint64_t messages) {
    gauge->flows++;
    gauge->flow_squares += (double)messages * (double)messages;
}

/* Whether to start another round trip, `trips` having ended. */
static inline bool meter_wants_trip(const meter *gauge, uint64_t now, uint64_t trips) {
    return now < gauge->deadline_ns || trips < gauge->trips_min;
}

#endif
