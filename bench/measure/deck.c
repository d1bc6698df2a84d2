#include "bench/measure/deck.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/error.h"

/* What a message costs besides its bytes, as bytes: a microsecond at a few GB/s. */
#define MESSAGE_WEIGHT 4096.0
#define MISFIT_MAX 0.01
/* Too long for a branch predictor to learn. */
#define ORDER_MIN 16384U

static double count_in(double length, double share) {
    return floor(length * share + 0.5);
}

/* The share of the messages, or of the work if that is more, that rounding to `length` moves. */
static double misfit(const size_mix *mix, double length) {
    double messages = 0;
    double work = 0;
    double all_work = 0;
    for (size_t i = 0; i < mix->count; i++) {
        const double share = mix->items[i].share;
        const double weight = (double)mix->items[i].size + MESSAGE_WEIGHT;
        const double off = fabs(count_in(length, share) / length - share);
        messages += off;
        work += off * weight;
        all_work += share * weight;
    }
    return fmax(messages, work / all_work);
}

/* Once a length will do, the search goes on to twice that, as an exact one is often near. */
static uint64_t choose_length(const size_mix *mix) {
    uint64_t best = 0;
    double least = MISFIT_MAX;
    for (uint64_t length = 1, end = DECK_MAX - MIX_MAX; length <= end; length++) {
        const double off = misfit(mix, (double)length);
        if (off >= least - 1e-9) continue;
        if (!best) end = MIN(end, MAX(2 * length, 100));
        best = length;
        least = off;
    }
    return best;
}

json_t *deck_plan(const size_mix *mix, uint64_t seed, uint64_t trips_min, xp_error *why) {
    const uint64_t length = choose_length(mix);
    if (!length) {
        xp_error_set(why, -EINVAL,
                     "a size of this mix is too rare to get its share of %u messages, and too "
                     "large to leave out; measure it by itself",
                     DECK_MAX);
        return NULL;
    }
    json_t *sizes = json_array();
    uint64_t messages = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < mix->count; i++) {
        const uint64_t count = (uint64_t)count_in((double)length, mix->items[i].share);
        messages += count;
        bytes += count * mix->items[i].size;
        json_array_append_new(
            sizes, json_pack("{so so so}", "size", new_count(mix->items[i].size), "share",
                             new_real(mix->items[i].share), "count", new_count(count)));
    }
    return json_pack("{so so so so so}", "seed", new_count(seed), "trips_min", new_count(trips_min),
                     "messages", new_count(messages), "bytes", new_count(bytes), "sizes", sizes);
}

/* Fisher and Yates's shuffle, inside out. POSIX fixes what erand48() returns. */
static void deal(uint32_t *out, const json_t *sizes, unsigned short random[3]) {
    size_t dealt = 0;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *item = json_array_get(sizes, i);
        const uint32_t size = (uint32_t)get_count(item, "size");
        for (uint64_t left = get_count(item, "count"); left; left--) {
            const size_t place = (size_t)(erand48(random) * (double)(dealt + 1));
            out[dealt++] = out[place];
            out[place] = size;
        }
    }
}

int deck_load(deck *cards, const json_t *plan, xp_error *why) {
    deck_free(cards);
    if (!plan) return 0;
    const json_t *sizes = json_object_get(plan, "sizes");
    deck fresh = {.trips_min = get_count(plan, "trips_min")};
    bool sound = true;
    for (size_t i = 0; sound && i < json_array_size(sizes); i++) {
        const uint64_t size = get_count(json_array_get(sizes, i), "size");
        const uint64_t count = get_count(json_array_get(sizes, i), "count");
        fresh.messages += count;
        fresh.bytes += count * size;
        sound = size <= XP_MESSAGE_MAX && fresh.messages <= DECK_MAX;
    }
    if (!sound || !fresh.messages) {
        return xp_error_set(why, -EPROTO, "the coordinator's mix makes no sense");
    }
    fresh.order_len = roundup(ORDER_MIN, fresh.messages);
    fresh.order = must_calloc(fresh.order_len, sizeof *fresh.order);
    const uint64_t seed = get_count(plan, "seed");
    unsigned short random[3] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};
    for (size_t at = 0; at < fresh.order_len; at += fresh.messages) {
        deal(fresh.order + at, sizes, random);
    }
    *cards = fresh;
    return 0;
}

void deck_free(deck *cards) {
    free(cards->order);
    *cards = (deck){0};
}

size_t deck_largest_below(const deck *cards, size_t limit) {
    size_t beyond = 0;
    for (size_t i = 0; i < cards->messages; i++) {
        if (cards->order[i] < limit) beyond = MAX(beyond, (size_t)cards->order[i] + 1);
    }
    return beyond - 1;
}
