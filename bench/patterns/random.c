/* Senders send one message at a time, each to a rank drawn at random. */
#include <stdlib.h>

#include "bench/patterns/pattern.h"
#include "bench/patterns/volley.h"

static int random_pass(session *run) {
    const seat *place = run->place;
    const meter *gauge = &place->gauge;
    const bool sends = place->host_rank < place->params.senders;
    /* Every row draws the same destinations. */
    unsigned short seed[3] = {0x330e, (unsigned short)place->rank, (unsigned short)place->rank};
    volley_begin(run, sends, true);
    while (sends && !place->error.code &&
           meter_wants_trip(gauge, clock_now(), gauge->round_trips.count)) {
        volley_run(run, run->links[(size_t)(erand48(seed) * (double)run->link_count)]);
    }
    return volley_end(run);
}

const pattern random_pattern = {
    .name = "random",
    .help = "one message at a time to random ranks: latency as senders are added",
    .latency = "a whole trip, from a send to its acknowledgement",
    .ranks_max = RANKS_MAX,
    .usual = {.ranks = 4, .burst = 1, .sizes = "4000"},
    .picks_senders = true,
    .linked = topology_all,
    .link_state_size = sizeof(volley),
    .pass = random_pass,
};
