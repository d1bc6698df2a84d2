#include <gtest/gtest.h>
#include <jansson.h>

#include <cmath>
#include <numeric>
#include <random>
#include <vector>

extern "C" {
#include "tools/analysis/summary.h"
}

namespace {

estimate MedianOfOneTo(size_t count) {
    std::vector<double> values(count);
    std::iota(values.rbegin(), values.rend(), 1);
    return stats_median(values.data(), count, 0.95);
}

TEST(Stats, FiveValuesHaveNoInterval) {
    EXPECT_TRUE(std::isnan(MedianOfOneTo(0).value));
    EXPECT_EQ(MedianOfOneTo(5).value, 3);
    EXPECT_TRUE(std::isnan(MedianOfOneTo(5).low));
}

TEST(Stats, IntervalsAreThoseOfTheSignTestTables) {
    const size_t table[][3] = {
        {6, 1, 6}, {9, 2, 8}, {20, 6, 15}, {100, 40, 61}, {10000, 4902, 5099}};
    for (const auto &[count, low, high] : table) {
        const estimate median = MedianOfOneTo(count);
        EXPECT_EQ(median.value, (count + 1) / 2.0);
        EXPECT_EQ(median.low, low);
        EXPECT_EQ(median.high, high);
    }
}

TEST(Stats, IntervalCoversASkewedMedian) {
    std::mt19937 random(1);
    std::lognormal_distribution<double> skewed(0, 1);
    int covered = 0;
    for (int trial = 0; trial < 2000; trial++) {
        double values[9];
        for (double &value : values) value = skewed(random);
        const estimate median = stats_median(values, 9, 0.95);
        covered += median.low <= 1 && 1 <= median.high;
    }
    EXPECT_NEAR(covered / 2000.0, 0.961, 0.015);
}

TEST(Summary, KeepsTheWorstStallAndInventsNothing) {
    json_t *record = json_loads(R"({
        "counter_kinds": {"sent_eager": "total", "pinned": "level", "spare": "low"}, "rounds": [
        {"latency_us": {"p50": 1, "p99": 2, "max": 3},
         "counters": {"sent_eager": 5, "pinned": 8, "spare": 4}},
        {"latency_us": {"p50": 2, "p99": null, "max": 50000},
         "counters": {"sent_eager": 6, "pinned": 9, "spare": 2}},
        {"latency_us": {"p50": 9, "p99": 10, "max": 11}}]})",
                                0, nullptr);
    summarise(record);
    EXPECT_EQ(metric_value(record, METRIC_P50), 2);
    EXPECT_EQ(metric_value(record, METRIC_MAX), 50000);
    EXPECT_TRUE(json_is_null(json_object_get(json_object_get(record, "latency_us"), "p99")));
    EXPECT_TRUE(json_is_null(json_object_get(record, "bytes_per_s")));
    json_t *counters = json_pack("{sn si sn sn si si}", "sent_ring", "sent_eager", 11,
                                 "sent_rendezvous", "rnr", "pinned", 9, "spare", 2);
    EXPECT_TRUE(json_equal(json_object_get(record, "counters"), counters));
    json_decref(counters);
    json_decref(record);
}

}  // namespace
