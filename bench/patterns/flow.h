/* One-way traffic at full speed on all of a rank's connections, timed to the receiver's word. */
#ifndef XPORT_BENCH_PATTERNS_FLOW_H
#define XPORT_BENCH_PATTERNS_FLOW_H

#include "bench/patterns/session.h"

typedef struct flow_link {
    uint64_t window_out; /* as the peer last granted it */
    uint64_t allowed;    /* how far `sent` may go */
    uint64_t window_in;
    uint64_t grant_at; /* the value of `received` that earns the peer its next grant */
} flow_link;

/* A whole pass. The pattern's link_state_size is that of a flow_link. */
int flow_pass(session *run, bool sends, bool receives);

/* The same with one peer, or with NO_RANK, beginning together with all other ranks. */
int flow_pass_with(session *run, uint32_t peer, bool sends, bool receives);

#endif
