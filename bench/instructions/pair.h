/* Both ends of one connection, 0 and 1, in this process. Any failure ends the program. */
#ifndef XPORT_BENCH_INSTRUCTIONS_PAIR_H
#define XPORT_BENCH_INSTRUCTIONS_PAIR_H

#include <stdint.h>
#include <string.h>

#define PAIR_POLLS_MAX 20000 /* bounds each wait, with a pair_pause() after each poll */

typedef struct pair {
    void (*open)(const char *spec, const char *address);
    void (*send)(int end, const uint64_t *message);
    /* Polls once. Its handler gives each message to pair_take(). */
    void (*poll)(int end);
    /* How many messages have gone by a ring; NULL where there is none. */
    uint64_t (*by_ring)(void);
} pair;

extern const pair ucp_pair, xport_pair;
extern uint64_t pair_received;

void pair_pause(void);

/* Messages are summed, so that one sent twice does not pass. */
static inline void pair_take(const void *data) {
    uint64_t message = 0;
    memcpy(&message, data, sizeof message);
    pair_received += message;
}

#endif
