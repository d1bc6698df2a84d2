#include <gtest/gtest.h>
#include <jansson.h>

#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <vector>

extern "C" {
#include "bench/base/json.h"
#include "tools/analysis/gate.h"
#include "tools/analysis/gate_looks.h"
}

namespace {

using Json = std::unique_ptr<json_t, decltype(&json_decref)>;

Json Own(json_t *value) {
    return {value, json_decref};
}

Json NewRecord() {
    return Own(json_pack("{ss ss ss si si s[]}", "pattern", "stream", "transport", "verbs", "wire",
                         "rdma", "size", 8, "ranks", 2, "rounds"));
}

void AddRound(const Json &record, double rate, json_t *counters = json_object()) {
    json_array_append_new(
        json_object_get(record.get(), "rounds"),
        json_pack("{si sf so}", "messages", 1000, "messages_per_s", rate, "counters", counters));
}

Json Steady(double rate, const char *counters = "{}", int rounds = GATE_FIRST_LOOK) {
    Json record = NewRecord();
    for (int i = 0; i < rounds; i++) AddRound(record, rate, json_loads(counters, 0, nullptr));
    return record;
}

Json Judge(const Json &base, const Json &changed, size_t tests = 1) {
    const gate_rules rules = {0.1, tests, gate_paired, nullptr};
    return Own(gate_judge(base.get(), changed.get(), &rules));
}

std::string Verdict(const Json &entry) {
    return get_text(entry.get(), "verdict");
}

std::string FirstNote(const Json &entry) {
    const char *note = json_string_value(json_array_get(json_object_get(entry.get(), "notes"), 0));
    return note ? note : "";
}

std::mt19937_64 Seeded() {
    std::seed_seq seed{1, 2, 3};
    return std::mt19937_64(seed);
}

// A gate of `cells` cells with its early looks, where one round in ten runs 1.5 times slower.
// Returns how many cells are called regressed.
int SimulateGate(std::mt19937_64 &random, size_t cells, double slowdown) {
    constexpr uint64_t kRounds = 64;
    std::lognormal_distribution<double> noise(0, 0.03);
    std::bernoulli_distribution slow(0.1);
    const auto draw = [&] { return 1e5 * noise(random) / (slow(random) ? 1.5 : 1); };
    int regressed = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        const Json base = NewRecord();
        const Json changed = NewRecord();
        for (uint64_t round = 1; round <= kRounds; round++) {
            AddRound(base, draw());
            AddRound(changed, draw() / slowdown);
            if (!gate_looks_at(round)) continue;
            const Json entry = Judge(base, changed, cells * gate_look_count(kRounds));
            regressed += Verdict(entry) == "regressed" ? 1 : 0;
            if (gate_settled(entry.get())) break;
        }
    }
    return regressed;
}

template <typename Distribution>
void ExpectCoverage(Distribution noise) {
    constexpr int kTrials = 4000;
    constexpr size_t kPairs = 17;  // for which the exact coverage is 95.1%
    std::mt19937_64 random = Seeded();
    int covered = 0;
    for (int trial = 0; trial < kTrials; trial++) {
        std::vector<double> base(kPairs);
        std::vector<double> changed(kPairs);
        for (double &value : base) value = noise(random);
        for (double &value : changed) value = 1.3 * noise(random);
        const gate_samples samples = {base.data(), kPairs, changed.data(), kPairs, true};
        const estimate logs = gate_paired(&samples, 0.95, nullptr);
        covered += logs.low <= std::log(1.3) && std::log(1.3) <= logs.high ? 1 : 0;
    }
    EXPECT_NEAR(static_cast<double>(covered) / kTrials, 0.951, 0.012);
}

TEST(Gate, IntervalCoversTheTrueRatio) {
    ExpectCoverage(std::lognormal_distribution<double>(0, 0.5));
    ExpectCoverage(std::exponential_distribution<double>(1));
    ExpectCoverage(std::fisher_f_distribution<double>(1, 1));  // it has no mean
}

// The worst case: every cell is slower by just the threshold. The bound is one side of 5%.
TEST(Gate, SixtyCellsAtTheThresholdRarelyAlarm) {
    std::mt19937_64 random = Seeded();
    int alarms = 0;
    for (int trial = 0; trial < 200; trial++) alarms += SimulateGate(random, 60, 1.1) > 0 ? 1 : 0;
    EXPECT_LE(alarms, 5);
}

TEST(Gate, SixtyCellsShowASlowdownAndNothingElse) {
    std::mt19937_64 random = Seeded();
    EXPECT_EQ(SimulateGate(random, 60, 1), 0);
    EXPECT_GE(SimulateGate(random, 60, 1.2), 57);
}

TEST(Gate, CountsItsLooks) {
    EXPECT_EQ(gate_look_count(16), 1U);
    EXPECT_EQ(gate_look_count(17), 2U);
    EXPECT_EQ(gate_look_count(256), 5U);
}

TEST(Gate, Verdicts) {
    EXPECT_EQ(Verdict(Judge(Steady(100), Steady(90))), "regressed");
    EXPECT_EQ(Verdict(Judge(Steady(100), Steady(92))), "equivalent");
    EXPECT_EQ(Verdict(Judge(Steady(100), Steady(120))), "improved");
    EXPECT_EQ(Verdict(Judge(Steady(100, "{}", 5), Steady(10, "{}", 5))), "inconclusive");
    EXPECT_EQ(Verdict(Judge(Steady(100), Steady(10), 10000)), "inconclusive");
}

TEST(Gate, NamesStarvation) {
    const Json entry = Judge(Steady(100, R"({"rnr": 0})"), Steady(100, R"({"rnr": 50})"));
    EXPECT_EQ(Verdict(entry), "regressed");
    EXPECT_EQ(FirstNote(entry).find("SRQ starvation on the new side"), 0U);
}

TEST(Gate, MemoryMayBuySpeed) {
    const Json lean = Steady(100, R"({"pinned_bytes": 1000000})");
    EXPECT_EQ(Verdict(Judge(lean, Steady(100, R"({"pinned_bytes": 9000000})"))), "regressed");
    EXPECT_EQ(Verdict(Judge(lean, Steady(200, R"({"pinned_bytes": 9000000})"))), "improved");
}

TEST(Gate, AcknowledgementsAreNoChangeOfPath) {
    const Json large = Steady(100, R"({"sent_rendezvous": 1000, "sent_eager": 10})");
    EXPECT_EQ(
        FirstNote(Judge(large, Steady(100, R"({"sent_rendezvous": 1000, "sent_eager": 900})"))),
        "");
    EXPECT_EQ(
        FirstNote(Judge(large, Steady(100, R"({"sent_eager": 1010})"))).find("change of path"), 0U);
}

int Conclude(const std::vector<const char *> &verdicts, bool missing = false) {
    const Json regress = Own(gate_new("live", 0.1, ""));
    for (const char *verdict : verdicts) {
        json_array_append_new(json_object_get(regress.get(), "cells"),
                              json_pack("{ss}", "verdict", verdict));
    }
    if (missing) json_array_append_new(json_object_get(regress.get(), "missing"), json_object());
    return gate_conclude(regress.get());
}

TEST(Gate, ExitStatus) {
    EXPECT_EQ(Conclude({"improved", "equivalent"}), 0);
    EXPECT_EQ(Conclude({"regressed", "inconclusive"}, true), 1);
    EXPECT_EQ(Conclude({"inconclusive"}, true), 3);
    EXPECT_EQ(Conclude({}), 3);
    EXPECT_EQ(Conclude({"inconclusive", "improved"}), 4);
}

}  // namespace
