#include "bench/patterns/flow.h"
#include "bench/patterns/pattern.h"

static int stream_pass(session *run) {
    const bool sends = run->place->rank == 0;
    return flow_pass(run, sends, !sends);
}

static int bistream_pass(session *run) {
    return flow_pass(run, true, true);
}

const pattern stream_pattern = {
    .name = "stream",
    .help = "rank 0 sends as fast as rank 1 receives: rate and bandwidth",
    .ranks_max = 2,
    .streams = true,
    .mixes = true,
    .linked = topology_all,
    .link_state_size = sizeof(flow_link),
    .pass = stream_pass,
};

const pattern bistream_pattern = {
    .name = "bistream",
    .help = "both ranks stream at once; figures are the sum of the two directions",
    .ranks_max = 2,
    .streams = true,
    .linked = topology_all,
    .link_state_size = sizeof(flow_link),
    .pass = bistream_pass,
};
