/* One end of one soak connection. A 64-bit key, the client's first message, fixes all that follows:
 * how many messages go each way, the size and bytes of each sequence number, and who ends the
 * connection and how. So each end knows what must come next, and exits with 1 on anything else. */
#ifndef XPORT_TESTS_SOAK_TALK_H
#define XPORT_TESTS_SOAK_TALK_H

#include <stdbool.h>

#include "core/xport.h"

/* The talks of one context. */
typedef struct talks {
    xp_ctx *ctx;
    struct talk *open;
    uint64_t messages; /* received and verified */
    uint64_t bytes;
    uint64_t sent;
    uint64_t drained; /* connections that closed with status 0 */
    uint64_t broken;
    uint64_t next_burst_ns;
} talks;

/* A `doomed` client will be killed, so the server cannot expect its drain to finish. */
void talks_connect(talks *self, const char *address, bool doomed);

/* Sleeps in one xp_poll(), then sends a burst on each connection if one is due. */
void talks_step(talks *self);

uint64_t soak_random(uint64_t below);

#endif
