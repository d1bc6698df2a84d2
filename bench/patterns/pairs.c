/* Each rank of the lower half streams to its like in the upper half. An odd last rank idles. */
#include "bench/base/json.h"
#include "bench/patterns/flow.h"
#include "bench/patterns/pattern.h"

/* Rank 0 reaches everyone, to start the pairs together. */
static bool paired(uint32_t low, uint32_t high, uint32_t ranks) {
    return low == 0 || (low < ranks / 2 && high == low + ranks / 2);
}

static int pairs_pass(session *run) {
    seat *place = run->place;
    const uint32_t half = place->ranks / 2;
    const bool sends = place->rank < half;
    const bool receives = !sends && place->rank < 2 * half;
    const uint32_t partner = sends ? place->rank + half : place->rank - half;
    const int rc = flow_pass_with(run, sends || receives ? partner : NO_RANK, sends, receives);
    if (sends) {
        meter_count_flow(&place->gauge, place->gauge.messages);
        place->gauge.detail = json_pack("{so}", "partner", new_count(partner));
    }
    return rc;
}

const pattern pairs_pattern = {
    .name = "pairs",
    .help = "several streams at once: the total, and each pair's share",
    .ranks_max = RANKS_MAX,
    .usual = {.ranks = 4, .sizes = "8,64k,1M"},
    .streams = true,
    .linked = paired,
    .link_state_size = sizeof(flow_link),
    .pass = pairs_pass,
};
