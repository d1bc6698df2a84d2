/* A size mix as traffic. A deck is a whole number of messages of each size, and a pass sends whole
 * decks, so that a rare size has its share however short the pass is. */
#ifndef XPORT_BENCH_MEASURE_DECK_H
#define XPORT_BENCH_MEASURE_DECK_H

#include <jansson.h>

#include "bench/base/mix.h"

#define DECK_MAX (1U << 20)

/* Zeroed: there is no mix. */
typedef struct deck {
    uint32_t *order; /* owned: the sizes of several decks, each shuffled by itself */
    size_t order_len;
    uint64_t messages; /* in one deck */
    uint64_t bytes;
    uint64_t trips_min; /* of a timed pass */
} deck;

/* A new {"seed", "trips_min", "messages", "bytes", "sizes": [{"size", "share", "count"}]}, for the
 * shortest deck that is true to `mix`. NULL if none within DECK_MAX is. */
json_t *deck_plan(const size_mix *mix, uint64_t seed, uint64_t trips_min, xp_error *why);

/* Replaces `cards`; every rank derives the same order. `plan` may be NULL. */
int deck_load(deck *cards, const json_t *plan, xp_error *why);
void deck_free(deck *cards);

/* The largest size below `limit`, or SIZE_MAX if there is none. */
size_t deck_largest_below(const deck *cards, size_t limit);

static inline size_t deck_size(const deck *cards, uint64_t number) {
    return cards->order[number % cards->order_len];
}

#endif
