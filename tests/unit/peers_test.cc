#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

extern "C" {
#include "tools/peers/judge.h"
}

namespace {

peer_row two_peers(quantity figure, contrast by, double target) {
    peer_row row{};
    row.figure = figure;
    row.by = by;
    row.target = target;
    row.peers[0].name = "first";
    row.peers[1].name = "second";
    return row;
}

row_rounds steady(double ours, double first, double second, double floor = NAN) {
    row_rounds rounds{};
    std::fill_n(rounds.ours, PEER_ROUNDS, ours);
    std::fill_n(rounds.peers[0], PEER_ROUNDS, first);
    std::fill_n(rounds.peers[1], PEER_ROUNDS, second);
    std::fill_n(rounds.floor, PEER_ROUNDS, floor);
    return rounds;
}

row_result judged(const peer_row &row, const row_rounds &rounds) {
    return row_judge(&row, &rounds);
}

double figure_from(const char *client) {
    const side which{"test", nullptr, client, "cut -d, -f2", 2};
    return side_measure(&which);
}

TEST(Peers, TheBestPeerCounts) {
    const row_result rate = judged(two_peers(BANDWIDTH, RATIO, 3), steady(8, 2, 4));
    EXPECT_EQ(rate.paired.value, 2);
    EXPECT_STREQ(rate.verdict, "MISSED");
    const row_result latency = judged(two_peers(LATENCY, OVER_FLOOR, 0.5), steady(5, 8, 12, 4));
    EXPECT_EQ(latency.paired.value, 0.25);
    EXPECT_STREQ(latency.verdict, "met");
}

TEST(Peers, AnIntervalAcrossTheTargetIsNoise) {
    row_rounds rounds = steady(120e-9, 100e-9, 200e-9);
    std::fill_n(rounds.ours, 3, 150e-9);
    const row_result result = judged(two_peers(LATENCY, ADDED_NS, 30), rounds);
    EXPECT_NEAR(result.paired.value, 20, 1e-6);
    EXPECT_STREQ(result.verdict, "met, within noise");
}

TEST(Peers, AnAbsentPeerIsNoWin) {
    const peer_row row = two_peers(BANDWIDTH, RATIO, 1);
    EXPECT_STREQ(judged(row, steady(8, 2, NAN)).verdict, "no figure");
    EXPECT_STREQ(judged(row, steady(8, NAN, 2)).verdict, "no figure");
}

TEST(Peers, OnlyAPositiveNumberFromACleanExitIsAFigure) {
    EXPECT_EQ(figure_from("echo 1,2.5"), 5);
    for (const char *client : {"echo 1,inf", "echo 1,0", "echo 1,null", "echo 1,2; false"}) {
        EXPECT_TRUE(std::isnan(figure_from(client))) << client;
    }
}

}  // namespace
