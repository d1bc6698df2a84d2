#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <jansson.h>

#include <array>
#include <cmath>
#include <random>
#include <string>

extern "C" {
#include "bench/base/json.h"
#include "tools/analysis/attribution.h"
#include "tools/analysis/summary.h"
}

namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kRounds = 9;
constexpr int kLarge = 1 << 20;

class Attribution : public testing::Test {
protected:
    void TearDown() override {
        json_decref(document);
    }

    // `us` is the cost of a message. The machine is `drift` times slower in odd rounds.
    json_t *Add(int row, const char *spec, const char *pattern, int size, double us,
                const char *more = "{}") {
        json_t *raw = json_array();
        for (int i = 0; i < rounds; i++) {
            const double cost = us * (i % 2 != 0 ? drift : 1) * std::exp(noise * normal(random));
            json_array_append_new(
                raw, json_pack("{si s{sf} sf sf}", "round", i, "latency_us", "p50", cost,
                               "messages_per_s", 1e6 / cost, "bytes_per_s", size * 1e6 / cost));
        }
        json_t *record = json_pack("{si ss ss si ss ss s{ss si si} s[{ss}] so}", "row", row,
                                   "transport", spec, "pattern", pattern, "size", size, "wire",
                                   "rdma", "scope", "network", "link", "device", "mlx5_0", "port",
                                   1, "eager_max", 8192, "placement", "host", "a", "rounds", raw);
        summarise(record);
        json_object_update_new(record, json_loads(more, 0, nullptr));
        json_array_append_new(json_object_get(document, "results"), record);
        return record;
    }

    void AddBandwidth(int row, const char *spec, double gb_per_s, const char *more = "{}") {
        Add(row, spec, "stream", kLarge, kLarge / gb_per_s / 1e3, more);
    }

    // 2 us and 0.1 ns a byte, and `step` more from size `from`.
    void AddSweep(int from, double step, const char *more = "{}") {
        for (int size = 8; size <= kLarge; size *= 2) {
            Add(0, "verbs", "pingpong", size, 2 + size * 1e-4 + (size >= from ? step : 0), more);
            Add(0, "verbs", "stream", size, 0.5 + size * 1e-4, more);
        }
    }

    void SetLink(double bits) {
        json_object_set_new(
            document, "hosts",
            json_pack("{s{s{s{sf}}}}", "a", "rdma", "mlx5_0:1", "link_bits_per_s", bits));
    }

    std::string Verdict() {
        attribute(document);
        const json_t *verdict = json_object_get(document, "verdict");
        std::string text;
        for (size_t i = 0; i < json_array_size(verdict); i++) {
            text += json_string_value(json_array_get(verdict, i));
        }
        return text;
    }

    json_t *document = json_pack("{s[]}", "results");
    int rounds = kRounds;
    double drift = 1;
    double noise = 0;

private:
    std::seed_seq seed{1};
    std::mt19937 random{seed};
    std::normal_distribution<> normal;
};

TEST_F(Attribution, DoubtsItselfFirstIfTheCoresWereTaken) {
    Add(0, "floor-verbs", "pingpong", 8, 4);
    Add(1, "ucx", "pingpong", 8, 8);
    EXPECT_THAT(Verdict(), Not(HasSubstr("may be wrong")));
    json_object_set_new(document, "findings", json_pack("[{ss}]", "rule", "cores-taken"));
    EXPECT_THAT(Verdict(), testing::StartsWith("Other processes took the ranks' cores"));
}

TEST_F(Attribution, SplitsLatencyThoughTheMachineDrifts) {
    drift = 1.5;
    Add(0, "floor-verbs", "pingpong", 8, 4);
    Add(1, "ucx", "pingpong", 8, 4.8);
    EXPECT_THAT(Verdict(), HasSubstr("ucx adds 0.80 us (20%): most of it is the wire's"));
}

TEST_F(Attribution, PrintsNoNegativeZero) {
    Add(0, "floor-verbs", "pingpong", 8, 4);
    Add(1, "verbs", "pingpong", 8, 3.99);
    EXPECT_THAT(Verdict(), HasSubstr("verbs reaches the floor (+0%)"));
}

TEST_F(Attribution, NamesTheStackThatFallsShortOfTheBestFloor) {
    AddBandwidth(0, "floor-verbs", 6.5, R"({"emulated": true})");
    AddBandwidth(1, "floor-verbs:op=write", 11);
    AddBandwidth(2, "verbs", 10.9);
    AddBandwidth(3, "ucx", 6.5);
    EXPECT_THAT(Verdict(), HasSubstr("ucx reaches only 59% of the floor"));
    EXPECT_THAT(Verdict(), HasSubstr("the stack is the limit for ucx."));
    EXPECT_THAT(Verdict(), HasSubstr("(emulated)"));
    EXPECT_THAT(Verdict(), Not(HasSubstr("wire is the limit")));
}

TEST_F(Attribution, NamesTheWireAtTheFloorAndIgnoresDeepCells) {
    AddBandwidth(0, "floor-verbs", 1);
    AddBandwidth(1, "verbs", 0.98);
    AddBandwidth(2, "verbs", 0.1, R"({"label": "deep fresh"})");
    EXPECT_THAT(Verdict(), HasSubstr("the wire is the limit"));
}

TEST_F(Attribution, NamesTheWireAtARealLinkRateOnly) {
    AddBandwidth(0, "verbs", 11.75);
    SetLink(100e9);
    EXPECT_THAT(Verdict(), HasSubstr("94% of the link rate at size 1M: the wire is the limit"));
    for (const double bits : {10e9, 200e9}) {
        SetLink(bits);
        EXPECT_THAT(Verdict(), HasSubstr("cannot tell"));
    }
}

TEST_F(Attribution, ComparesOnlyTheSameWirePlacementAndTraffic) {
    AddBandwidth(0, "floor-tcp", 11, R"({"wire": "tcp"})");
    AddBandwidth(1, "floor-verbs", 11, R"({"placement": [{"host": "b"}]})");
    AddBandwidth(2, "floor-verbs", 11, R"({"link": {"device": "mlx5_1", "port": 1}})");
    AddBandwidth(3, "floor-verbs", 11, R"({"params": {"buffers": "pool"}})");
    AddBandwidth(4, "verbs", 1);
    EXPECT_THAT(Verdict(), HasSubstr("no floor ran"));
}

TEST_F(Attribution, CannotTellFromFewOrNoisyRounds) {
    rounds = 5;
    AddBandwidth(0, "floor-verbs", 11);
    AddBandwidth(1, "verbs", 1);
    EXPECT_THAT(Verdict(), HasSubstr("cannot tell"));
    json_array_clear(json_object_get(document, "results"));
    rounds = kRounds;
    AddBandwidth(0, "floor-verbs", 11);
    drift = 2;
    AddBandwidth(1, "verbs", 11);
    EXPECT_THAT(Verdict(), HasSubstr("cannot tell"));
}

TEST_F(Attribution, CreditsPackingOnlyPastTheFloor) {
    Add(0, "floor-verbs", "stream", 8, 1);
    Add(1, "ucx", "stream", 8, 2, R"({"label": "batched"})");
    EXPECT_THAT(Verdict(), Not(HasSubstr("packing")));
    Add(2, "verbs", "stream", 8, 0.1, R"({"label": "batched"})");
    EXPECT_THAT(Verdict(), HasSubstr("because packing"));
}

TEST_F(Attribution, RarelyTellsASpecFromItself) {
    noise = 0.2;
    int alarms = 0;
    for (int trial = 0; trial < 200; trial++) {
        json_array_clear(json_object_get(document, "results"));
        for (int i = 0; i < 10; i++) Add(i / 5, "verbs", "stream", 8 << (i % 5), 1);
        alarms += Verdict().find("no difference") == std::string::npos ? 1 : 0;
    }
    EXPECT_LE(alarms, 4);
}

TEST_F(Attribution, TellsOnlyDifferencesThatMatter) {
    AddBandwidth(0, "verbs", 10);
    AddBandwidth(1, "verbs:qps=2", 10.3);
    AddBandwidth(2, "verbs:reads=1", 5);
    EXPECT_THAT(Verdict(), HasSubstr("no difference shows between verbs and verbs:qps=2"));
    EXPECT_THAT(Verdict(), HasSubstr("verbs:reads=1 is up to 2.00 times slower than verbs"));
}

TEST_F(Attribution, FitsEachRangeAndExplainsItsCliff) {
    AddSweep(16384, 5);
    EXPECT_THAT(Verdict(), HasSubstr("from size 8k to 16k"));
    EXPECT_THAT(Verdict(), HasSubstr("eager gives way to rendezvous past eager_max=8k"));
    const json_t *fits = json_object_get(json_object_get(document, "attribution"), "fits");
    ASSERT_EQ(json_array_size(fits), 2);
    EXPECT_NEAR(get_estimate(json_array_get(fits, 0), "latency_us").value, 2, 1e-6);
    EXPECT_NEAR(get_estimate(json_array_get(fits, 1), "latency_us").value, 7, 1e-6);
    EXPECT_NEAR(get_estimate(json_array_get(fits, 1), "message_us").value, 0.5, 1e-6);
    EXPECT_NEAR(get_estimate(json_array_get(fits, 1), "byte_ns").value, 0.1, 1e-6);
}

TEST_F(Attribution, ExplainsACliffByASetting) {
    AddSweep(512, 2, R"({"settings": {"zcopy_thresh": "300"}})");
    EXPECT_THAT(Verdict(), HasSubstr("the size crosses zcopy_thresh=300"));
}

TEST_F(Attribution, AdmitsAnUnexplainedCliff) {
    AddSweep(512, 2);
    EXPECT_THAT(Verdict(), HasSubstr("no known protocol switch explains it"));
}

TEST_F(Attribution, FindsNoCliffOnASlope) {
    noise = 0.1;
    AddSweep(0, 0);
    for (const int size : {0, 8, kLarge}) Add(1, "ucx", "pingpong", size, 2 + size * 1e-4);
    EXPECT_THAT(Verdict(), Not(HasSubstr("cliff")));
}

TEST(LogRatio, WidensWithTheNumberOfTests) {
    std::array<double, 20> a{};
    std::array<double, 20> b{};
    for (size_t i = 0; i < a.size(); i++) a.at(i) = std::exp(i + 1);
    b.fill(1);
    EXPECT_NEAR(stats_log_ratio(a.data(), b.data(), 20, 1).low, 6, 1e-9);
    EXPECT_NEAR(stats_log_ratio(a.data(), b.data(), 20, 10).low, 4, 1e-9);
    EXPECT_TRUE(std::isnan(stats_log_ratio(a.data(), b.data(), 5, 1).low));
}

}  // namespace
