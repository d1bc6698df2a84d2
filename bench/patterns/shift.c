/* In step k every rank sends a burst to rank + k, and receives one from rank - k. The ranks meet
 * between steps, so that a slow step delays nobody's next one, and blame does not spread. */
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/patterns/pattern.h"
#include "bench/patterns/volley.h"

typedef struct extreme {
    uint64_t ns;
    uint32_t to;
    uint32_t from;
} extreme;

typedef struct step_times {
    uint64_t cycles;
    uint64_t *total_ns; /* by destination */
    extreme worst;
    extreme best;
} step_times;

/* All steps once. Returns whether rank 0 wants them again. */
static bool run_cycle(session *run, step_times *times) {
    const seat *place = run->place;
    const uint64_t index = times->cycles++ % place->params.peers;
    bool again = false;
    for (uint32_t step = 1; step < place->ranks && !place->error.code; step++) {
        const uint32_t to = (place->rank + step) % place->ranks;
        const uint32_t from = (place->rank + place->ranks - step) % place->ranks;
        const extreme took = {volley_run(run, session_link(run, to, index)), to, from};
        times->total_ns[to] += took.ns;
        if (took.ns >= times->worst.ns) times->worst = took;
        if (took.ns < times->best.ns) times->best = took;
        const meter *gauge = &place->gauge;
        again =
            session_barrier(run, meter_wants_trip(gauge, clock_now(), gauge->round_trips.count));
    }
    return again;
}

static json_t *save_extreme(extreme one) {
    return json_pack("{so so so}", "us", new_real((double)one.ns / 1e3), "to", new_count(one.to),
                     "from", new_count(one.from));
}

static json_t *save_times(const seat *place, const step_times *times) {
    const histogram *steps = &place->gauge.round_trips;
    json_t *means = json_array();
    for (uint32_t to = 0; to < place->ranks; to++) {
        json_array_append_new(means, new_count(times->total_ns[to] / times->cycles));
    }
    return json_pack("{so so so so}", "worst", save_extreme(times->worst), "best",
                     save_extreme(times->best), "mean_us",
                     new_real((double)steps->sum / 1e3 / (double)steps->count), "step_ns", means);
}

static int shift_pass(session *run) {
    seat *place = run->place;
    step_times times = {.total_ns = must_calloc(place->ranks, sizeof(uint64_t)),
                        .best.ns = UINT64_MAX};
    volley_begin(run, true, true);
    while (run_cycle(run, &times)) continue;
    const int rc = session_end(run);
    place->gauge.detail = save_times(place, &times);
    free(times.total_ns);
    return rc;
}

const pattern shift_pattern = {
    .name = "shift",
    .help = "in step k each rank sends to rank + k: finds slow ranks and hosts",
    .latency = "a whole step, from a rank's first send to the acknowledgement of its burst",
    .ranks_max = RANKS_MAX,
    .usual = {.ranks = 4, .burst = 10, .sizes = "4k"},
    .linked = topology_all,
    .link_state_size = sizeof(volley),
    .pass = shift_pass,
};
