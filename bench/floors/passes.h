#ifndef XPORT_BENCH_FLOORS_PASSES_H
#define XPORT_BENCH_FLOORS_PASSES_H

#include "bench/floors/floor.h"
#include "bench/measure/seat.h"

/* One pass of ping-pong or, with end->streams, of a stream, timed as the patterns time theirs. */
int floor_pass(const floor_wire *wire, floor_end *end, seat *place);

#endif
