/* Recursive doubling among the largest power of two of ranks, the core. Each other rank hands its
 * vector to one of the core first, and gets the sum back last.
 *
 * A vector is little-endian 64-bit integers. The last may be cut short, since the low bytes of a
 * sum depend only on the low bytes of its terms. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bench/patterns/pattern.h"
#include "core/error.h"

#define WORD sizeof(uint64_t)
#define TERM_STEP UINT64_C(0x9e3779b97f4a7c15)

/* A partner can be one sum ahead, and no more, so two vectors hold all that it has sent. */
#define INBOX_VECTORS 2

typedef struct inbox {
    uint64_t *vectors; /* NULL: the link serves only the barrier */
    uint64_t taken;
} inbox;

typedef struct reduction {
    size_t words;
    uint64_t *sum;
    uint64_t done;
} reduction;

static uint32_t core_of(uint32_t ranks) {
    return 1U << (31 - __builtin_clz(ranks));
}

static bool exchanges(uint32_t low, uint32_t high, uint32_t ranks) {
    const uint32_t core = core_of(ranks);
    return high < core ? powerof2(low ^ high) : high == low + core;
}

static bool linked(uint32_t low, uint32_t high, uint32_t ranks) {
    return low == 0 || exchanges(low, high, ranks);
}

static void fill(session *run, void *buffer) {
    const reduction *work = run->part.state;
    memcpy(buffer, work->sum, run->place->size);
}

static uint64_t *vector_of(const reduction *work, const inbox *box, uint64_t number) {
    return box->vectors + number % INBOX_VECTORS * work->words;
}

static void on_vector(session *run, peer_link *link, const void *data) {
    const inbox *box = link->state;
    if (box->vectors && run->place->size) {
        memcpy(vector_of(run->part.state, box, link->received - 1), data, run->place->size);
    }
    meter_count(&run->place->gauge, 1, run->place->size);
}

static peer_link *link_to(const session *run, uint32_t peer) {
    const reduction *work = run->part.state;
    return session_link(run, peer, work->done % run->place->params.peers);
}

static void give(session *run, uint32_t peer) {
    while (!run->place->error.code && !session_send(run, link_to(run, peer), 0)) {
        session_poll(run, true);
    }
}

static void add_from(session *run, uint32_t peer) {
    const reduction *work = run->part.state;
    const peer_link *link = link_to(run, peer);
    inbox *box = link->state;
    while (link->received == box->taken && !run->place->error.code) session_poll(run, true);
    const uint64_t *terms = vector_of(work, box, box->taken++);
    for (size_t i = 0, words = work->words; i < words; i++) {
        work->sum[i] = htole64(le64toh(work->sum[i]) + le64toh(terms[i]));
    }
}

static void reduce(session *run, const reduction *work) {
    const uint32_t rank = run->place->rank;
    const uint32_t core = core_of(run->place->ranks);
    if (rank >= core) {
        give(run, rank - core);
        memset(work->sum, 0, work->words * WORD);
        add_from(run, rank - core);
        return;
    }
    const bool helps = rank + core < run->place->ranks;
    if (helps) add_from(run, rank + core);
    for (uint32_t bit = 1; bit < core; bit *= 2) {
        give(run, rank ^ bit);
        add_from(run, rank ^ bit);
    }
    if (helps) give(run, rank + core);
}

/* Rank r brings r + 1 times this, which differs from word to word and from sum to sum. */
static uint64_t term(uint64_t number, size_t word) {
    return (2 * (number + word) + 1) * TERM_STEP;
}

static void check(seat *place, const reduction *work) {
    const uint64_t weight = (uint64_t)place->ranks * (place->ranks + 1) / 2;
    for (size_t at = 0; at < place->size; at += WORD) {
        const uint64_t wrong = le64toh(work->sum[at / WORD]) ^ weight * term(work->done, at / WORD);
        if (!wrong || at + (size_t)__builtin_ctzll(wrong) / 8 >= place->size) continue;
        xp_error_set(seat_why(place), -EBADMSG,
                     "sum %" PRIu64 " is wrong in the word at offset %zu of %zu", work->done, at,
                     place->size);
        return;
    }
}

static void sum_once(session *run, reduction *work) {
    seat *place = run->place;
    const uint64_t weight = place->rank + 1;
    const uint64_t number = work->done;
    seat_compute(place);
    for (size_t i = 0, words = work->words; i < words; i++) {
        work->sum[i] = htole64(weight * term(number, i));
    }
    const uint64_t start = clock_now();
    reduce(run, work);
    histogram_add(&place->gauge.round_trips, clock_now() - start);
    check(place, work);
    work->done++;
}

/* How many sums to do before the ranks meet again: at most as many as so far, or as still fit. */
static uint64_t sums_wanted(const meter *gauge, uint64_t done) {
    const uint64_t now = clock_now();
    if (!meter_wants_trip(gauge, now, done)) return 0;
    if (now >= gauge->deadline_ns) return 1;
    return MIN(done, (gauge->deadline_ns - now) / ((now - gauge->start_ns) / done + 1) + 1);
}

/* The memory is touched here, so that no page fault is timed. */
static uint64_t *new_vectors(seat *place, size_t words) {
    uint64_t *vectors = reallocarray(NULL, words, WORD);
    if (vectors) return memset(vectors, 1, words * WORD);
    xp_error_errno(seat_why(place), "cannot allocate %zu bytes of vectors", words * WORD);
    return NULL;
}

static int allreduce_pass(session *run) {
    seat *place = run->place;
    reduction work = {.words = MAX(howmany(place->size, WORD), 1)};
    work.sum = new_vectors(place, work.words);
    for (size_t i = 0; i < run->link_count; i++) {
        const bool used = topology_joins(exchanges, place->rank, run->links[i]->peer, place->ranks);
        *(inbox *)run->links[i]->state =
            (inbox){.vectors = used ? new_vectors(place, INBOX_VECTORS * work.words) : NULL};
    }
    const role part = {
        .sends = true, .receives = true, .on_message = on_vector, .state = &work, .fill = fill};
    uint64_t left = work.sum && !session_begin_together(run, part);
    while (left && !place->error.code) {
        sum_once(run, &work);
        if (!--left) left = session_barrier(run, sums_wanted(&place->gauge, work.done));
    }
    const int rc = session_end(run);
    for (size_t i = 0; i < run->link_count; i++) free(((inbox *)run->links[i]->state)->vectors);
    free(work.sum);
    return rc;
}

const pattern allreduce_pattern = {
    .name = "allreduce",
    .help = "a checked sum over all ranks, by recursive doubling",
    .latency = "one whole allreduce, as each rank sees it",
    .ranks_max = RANKS_MAX,
    .usual = {.ranks = 4, .sizes = "8,4k,64k"},
    .linked = linked,
    .link_state_size = sizeof(inbox),
    .pass = allreduce_pass,
};
