#include <gtest/gtest.h>
#include <jansson.h>

#include <algorithm>
#include <string>
#include <vector>

extern "C" {
#include "bench/base/json.h"
#include "bench/measure/deck.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/summary.h"
}

namespace {

struct Row {
    const char *spec;
    const char *wire;
    double mean_us;
    double wobble = 0;  // added and taken away in turn
    bool emulated = false;
    bool failed = false;
};

// The machine drifts threefold over the rounds, which only pairing sees through.
json_t *Record(const Row &row, int number) {
    json_t *rounds = json_array();
    for (int i = 0; i < 12; i++) {
        const double us = (row.mean_us + (i % 2 != 0 ? row.wobble : -row.wobble)) * (1 + i / 5.0);
        json_array_append_new(rounds, json_pack("{si s{sf} sf}", "round", i, "latency_us", "mean",
                                                us, "messages_per_s", 1e6 / us));
    }
    json_t *record = json_pack("{ss ss sb si so}", "transport", row.spec, "wire", row.wire,
                               "emulated", row.emulated, "row", number, "rounds", rounds);
    summarise(record);
    return record;
}

// Such as "a=1 b=1 c=0 -> a", where 0 is not eligible.
std::string Advise(const std::vector<Row> &rows, advice_goal goal = GOAL_LATENCY,
                   bool crosses = true) {
    json_t *document = json_pack("{s[] s[]}", "results", "failures");
    int number = 0;
    for (const Row &row : rows) {
        if (row.failed) {
            json_array_append_new(json_object_get(document, "failures"),
                                  json_pack("{si}", "row", number));
        }
        json_array_append_new(json_object_get(document, "results"), Record(row, number++));
    }
    json_t *advice = advice_of(document, goal, crosses);
    const json_t *ranking = json_object_get(advice, "ranking");
    std::string text;
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        const json_t *entry = json_array_get(ranking, i);
        text +=
            get_text(entry, "transport") + ("=" + std::to_string(get_count(entry, "rank"))) + " ";
    }
    text += std::string("-> ") + get_text(advice, "recommended");
    json_decref(advice);
    json_decref(document);
    return text;
}

TEST(Advice, PairsRoundsAndKnowsWhichWayIsBetter) {
    const std::vector<Row> rows = {{"a", "tcp", 12}, {"b", "tcp", 10}, {"c", "tcp", 11}};
    EXPECT_EQ(Advise(rows), "b=1 c=2 a=3 -> b");
    EXPECT_EQ(Advise(rows, GOAL_THROUGHPUT), "b=1 c=2 a=3 -> b");
}

TEST(Advice, NoiseAndTriflesAreTies) {
    EXPECT_EQ(Advise({{"a", "tcp", 10}, {"b", "tcp", 11, 2}, {"c", "tcp", 20}}),
              "a=1 b=1 c=3 -> a");
    EXPECT_EQ(Advise({{"a", "tcp", 10.1}, {"b", "tcp", 10}}), "b=1 a=1 -> b");
}

TEST(Advice, SharedMemoryServesOneHostOnly) {
    const std::vector<Row> rows = {{"ucx", "shm", 1}, {"tcp", "tcp", 10}};
    EXPECT_EQ(Advise(rows), "tcp=1 ucx=0 -> tcp");
    EXPECT_EQ(Advise(rows, GOAL_LATENCY, false), "ucx=1 tcp=2 -> ucx");
    EXPECT_EQ(Advise({rows[0]}), "ucx=0 -> ");
}

TEST(Advice, EmulatedRowsFollowRealOnes) {
    EXPECT_EQ(Advise({{"verbs", "rdma", 1, 0, true}, {"tcp", "tcp", 10}}), "tcp=1 verbs=2 -> tcp");
    EXPECT_EQ(Advise({{"verbs", "rdma", 1, 0, true}, {"tcp", "tcp", 10, 0, true}}),
              "tcp=1 verbs=2 -> tcp");
}

TEST(Advice, WhatFailedOrWasNotMeasuredIsNotRecommended) {
    EXPECT_EQ(Advise({{"a", "tcp", 1, 0, false, true}, {"b", "tcp", 10}}), "b=1 a=0 -> b");
    EXPECT_EQ(Advise({{"a", "tcp", 1}}, GOAL_TAIL), "a=0 -> ");
}

using Decks = std::vector<std::vector<uint32_t>>;

Decks Deal(const char *text, uint64_t seed) {
    size_mix mix;
    EXPECT_EQ(mix_parse(text, &mix, nullptr), 0);
    json_t *plan = deck_plan(&mix, seed, 0, nullptr);
    deck cards = {};
    EXPECT_EQ(deck_load(&cards, plan, nullptr), 0);
    Decks decks;
    for (size_t at = 0; at < cards.order_len; at += cards.messages) {
        decks.emplace_back(cards.order + at, cards.order + at + cards.messages);
    }
    deck_free(&cards);
    json_decref(plan);
    return decks;
}

TEST(Deck, EachHoldsTheSharesInASeededOrder) {
    const char *mix = "64:70,4k:25,1M:5";
    const Decks decks = Deal(mix, 1);
    for (const auto &one : decks) {
        ASSERT_EQ(one.size(), 20U);
        ASSERT_EQ(std::count(one.begin(), one.end(), 64U), 14);
        ASSERT_EQ(std::count(one.begin(), one.end(), 1U << 20), 1);
    }
    EXPECT_NE(decks.at(0), decks.at(1));
    EXPECT_EQ(decks, Deal(mix, 1));
    EXPECT_NE(decks, Deal(mix, 2));
}

TEST(Deck, ARareSizeStaysIfItIsRealWork) {
    EXPECT_EQ(Deal("64:9999,4M:1", 1).at(0).size(), 10000U);
    EXPECT_EQ(Deal("64:999999,128:1", 1).at(0).size(), 1U);
}

}  // namespace
