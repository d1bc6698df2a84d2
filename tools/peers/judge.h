/* From a row's rounds to its verdict. */
#ifndef XPORT_TOOLS_PEERS_JUDGE_H
#define XPORT_TOOLS_PEERS_JUDGE_H

#include "tools/analysis/stats.h"
#include "tools/peers/rows.h"

#define PEER_ROUNDS 9

/* NaN where a side gave no figure. */
typedef struct row_rounds {
    double ours[PEER_ROUNDS];
    double peers[PEERS_MAX][PEER_ROUNDS];
    double floor[PEER_ROUNDS];
} row_rounds;

typedef struct row_result {
    size_t best; /* of the peers */
    double ours;
    double peer;
    estimate paired; /* NaN if any side lacks a round: the absent peer might have been the best */
    const char *verdict;
} row_result;

row_result row_judge(const peer_row *row, const row_rounds *rounds);

#endif
