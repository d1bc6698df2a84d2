/* A volley is --burst messages on one connection, which the receiver acknowledges together. It is
 * timed from the first send to that acknowledgement, on the sender's clock alone. */
#ifndef XPORT_BENCH_PATTERNS_VOLLEY_H
#define XPORT_BENCH_PATTERNS_VOLLEY_H

#include "bench/patterns/session.h"

/* The pattern's link_state_size is that of a volley. */
typedef struct volley {
    bool flying;
    uint64_t unsent;
    uint64_t start_ns;
    uint64_t took_ns; /* the latest that landed */
} volley;

/* Begins a pass on all ranks at once. Each volley that lands is counted, and is a latency sample.
 */
int volley_begin(session *run, bool sends, bool receives);

/* Ends the pass, once every rank has called it with none of its own volleys flying. */
int volley_end(session *run);

/* Computes, and starts a volley on a link that has none flying. */
void volley_start(session *run, peer_link *link);

/* Sends what there is room for. Returns whether that was anything. */
bool volley_push(session *run, peer_link *link);

/* One volley from start to landing. Returns its nanoseconds. */
uint64_t volley_run(session *run, peer_link *link);

#endif
