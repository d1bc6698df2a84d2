#include "tools/peers/judge.h"

#include <math.h>
#include <string.h>

static double median(const double rounds[PEER_ROUNDS]) {
    double sorted[PEER_ROUNDS];
    memcpy(sorted, rounds, sizeof sorted);
    return stats_median(sorted, PEER_ROUNDS, STATS_CONFIDENCE).value;
}

static bool no_worse(const peer_row *row, double figure, double other) {
    return row->figure == LATENCY ? figure <= other : figure >= other;
}

static double pair(contrast by, double ours, double peer, double floor) {
    if (by == RATIO) return ours / peer;
    if (by == ADDED_NS) return (ours - peer) * 1e9;
    /* A round in which the peer added nothing counts against us. */
    return peer <= floor && !isnan(ours) ? INFINITY : (ours - floor) / (peer - floor);
}

static const char *verdict(const peer_row *row, estimate paired) {
    if (isnan(paired.value)) return "no figure";
    const bool sure =
        no_worse(row, paired.low, row->target) == no_worse(row, paired.high, row->target);
    if (no_worse(row, paired.value, row->target)) return sure ? "met" : "met, within noise";
    return sure ? "MISSED" : "missed, within noise";
}

row_result row_judge(const peer_row *row, const row_rounds *rounds) {
    row_result result = {.ours = median(rounds->ours), .peer = median(rounds->peers[0])};
    for (size_t i = 1; i < PEERS_MAX && row->peers[i].name && !isnan(result.peer); i++) {
        const double figure = median(rounds->peers[i]);
        if (no_worse(row, result.peer, figure)) continue;
        result.best = i;
        result.peer = figure;
    }
    double pairs[PEER_ROUNDS];
    for (size_t i = 0; i < PEER_ROUNDS; i++) {
        pairs[i] = pair(row->by, rounds->ours[i], rounds->peers[result.best][i], rounds->floor[i]);
    }
    result.paired = stats_median(pairs, PEER_ROUNDS, STATS_CONFIDENCE);
    result.verdict = verdict(row, result.paired);
    return result;
}
