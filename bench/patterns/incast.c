/* Every connection to rank 0 keeps one burst in flight. */
#include "bench/patterns/pattern.h"
#include "bench/patterns/volley.h"

static bool star(uint32_t low, uint32_t high, uint32_t ranks) {
    return low == 0 && high < ranks;
}

static bool any_flying(const session *run) {
    for (size_t i = 0; i < run->link_count; i++) {
        if (((const volley *)run->links[i]->state)->flying) return true;
    }
    return false;
}

/* Polls after each burst, so that an acknowledgement is not left unread while the other
 * connections take their turns. Returns whether anything was sent. */
static bool take_turns(session *run, size_t first, bool starts) {
    bool sent = false;
    for (size_t i = 0; i < run->link_count && !run->place->error.code; i++) {
        peer_link *link = run->links[(first + i) % run->link_count];
        if (starts && !((const volley *)link->state)->flying) volley_start(run, link);
        if (!volley_push(run, link)) continue;
        sent = true;
        session_poll(run, false);
    }
    return sent;
}

static void send_bursts(session *run) {
    meter *gauge = &run->place->gauge;
    for (size_t first = 0; !run->place->error.code; first++) {
        const bool starts = meter_wants_trip(gauge, clock_now(), gauge->round_trips.count);
        if (!starts && !any_flying(run)) break;
        if (!take_turns(run, first, starts)) session_poll(run, true);
    }
    for (size_t i = 0; i < run->link_count; i++) meter_count_flow(gauge, run->links[i]->sent);
}

static int incast_pass(session *run) {
    const bool sends = run->place->rank != 0;
    if (!volley_begin(run, sends, !sends) && sends) send_bursts(run);
    return volley_end(run);
}

const pattern incast_pattern = {
    .name = "incast",
    .help = "all other ranks send bursts to rank 0: rate, tail latency and fairness",
    .latency = "a whole burst, from its first send to its acknowledgement",
    .ranks_max = RANKS_MAX,
    .usual = {.ranks = 5, .burst = 32, .sizes = "8,4k"},
    .linked = star,
    .link_state_size = sizeof(volley),
    .pass = incast_pass,
};
