#include <gtest/gtest.h>
#include <jansson.h>

#include <cmath>
#include <memory>
#include <set>
#include <vector>

extern "C" {
#include "bench/base/json.h"
#include "bench/measure/buffers.h"
#include "bench/measure/counters.h"
#include "bench/measure/histogram.h"
#include "bench/measure/payload.h"
}

namespace {

std::unique_ptr<histogram> Repeated(uint64_t ns, int count) {
    auto samples = std::make_unique<histogram>();
    for (int i = 0; i < count; i++) histogram_add(samples.get(), ns);
    return samples;
}

TEST(Histogram, IsExactWhenSmallAndCloseWhenLarge) {
    for (uint64_t ns = 0; ns < UINT64_MAX / 4; ns += ns < 256 ? 1 : ns / 7) {
        const auto samples = Repeated(ns, 5);
        histogram_add(samples.get(), UINT64_MAX);
        EXPECT_NEAR(histogram_quantile(samples.get(), 0.5), ns, ns < 256 ? 0 : ns * 0.004);
    }
}

TEST(Histogram, QuantilesNeedEnoughSamples) {
    EXPECT_TRUE(std::isnan(histogram_quantile(Repeated(80, 4).get(), 0.5)));
    EXPECT_TRUE(std::isnan(histogram_quantile(Repeated(80, 298).get(), 0.99)));
    EXPECT_EQ(histogram_quantile(Repeated(80, 299).get(), 0.99), 80);
}

TEST(Histogram, MergesAcrossRanks) {
    const auto all = Repeated(100, 980);
    json_t *saved = histogram_save(Repeated(200, 20).get());
    ASSERT_TRUE(histogram_merge(all.get(), saved));
    EXPECT_EQ(histogram_quantile(all.get(), 0.98), 100);
    EXPECT_EQ(histogram_quantile(all.get(), 0.99), 200);
    EXPECT_EQ(all->sum, 102000U);
    EXPECT_EQ(all->max, 200U);
    json_object_set_new(saved, "buckets", json_pack("[ii]", HISTOGRAM_BUCKETS, 1));
    EXPECT_FALSE(histogram_merge(all.get(), saved));
    json_decref(saved);
}

TEST(Payload, NamesEveryWrongByte) {
    for (size_t len = 0; len < 40; len++) {
        std::vector<uint8_t> data(len);
        payload_fill(data.data(), len, 7, 3);
        EXPECT_EQ(payload_check(data.data(), len, 7, 3), len);
        for (size_t at = 0; at < len; at++) {
            data[at] ^= 0x10;
            EXPECT_EQ(payload_check(data.data(), len, 7, 3), at);
            data[at] ^= 0x10;
        }
    }
}

TEST(Payload, TellsStaleMisroutedAndShiftedMessages) {
    uint8_t data[64];
    payload_fill(data, sizeof data, 7, 3);
    EXPECT_LT(payload_check(data, 32, 7, 4), 8U);
    EXPECT_LT(payload_check(data, 32, 8, 3), 8U);
    EXPECT_LT(payload_check(data + 8, 32, 7, 3), 8U);
}

TEST(Buffers, AnExclusiveBufferIsNeverLentTwice) {
    for (const buffer_policy policy : {BUFFERS_HOT, BUFFERS_POOL, BUFFERS_FRESH}) {
        buffers set;
        ASSERT_EQ(buffers_open(&set, policy, 300000, true, nullptr), 0);
        std::set<void *> held;
        for (int refill = 0; refill < 5; refill++) {
            void *buffer = nullptr;
            while (buffers_take(&set, &buffer, nullptr) == 0)
                ASSERT_TRUE(held.insert(buffer).second);
            ASSERT_EQ(held.size(), set.slots);
            buffers_give(&set, held.extract(*held.rbegin()).value());
            buffers_give(&set, held.extract(held.begin()).value());
        }
        for (void *buffer : held) buffers_give(&set, buffer);
        buffers_close(&set);
    }
}

TEST(Counters, FollowTheirKind) {
    const counter_reading before = {
        2, {{"sent", XP_COUNTER_TOTAL, 10}, {"rnr", XP_COUNTER_PORT, 100}}};
    const counter_reading after = {4,
                                   {{"sent", XP_COUNTER_TOTAL, 15},
                                    {"rnr", XP_COUNTER_PORT, 103},
                                    {"pinned", XP_COUNTER_LEVEL, 7},
                                    {"unread_before", XP_COUNTER_PORT, 9}}};
    json_t *rank = json_object(), *kinds = json_object(), *all = json_object();
    counters_between(&before, &after, rank, kinds);
    for (const counter_join how : {JOIN_RANK, JOIN_RANK_SAME_PORT, JOIN_RANK}) {
        counters_join(all, rank, kinds, how);
    }
    EXPECT_EQ(get_count(all, "sent"), 15U);
    EXPECT_EQ(get_count(all, "rnr"), 6U);
    EXPECT_EQ(get_count(all, "pinned"), 21U);
    EXPECT_EQ(json_object_size(all), 3U);
    for (json_t *value : {rank, kinds, all}) json_decref(value);
}

}  // namespace
