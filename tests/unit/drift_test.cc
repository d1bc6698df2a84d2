#include <gtest/gtest.h>

#include <cmath>
#include <random>

extern "C" {
#include "tools/analysis/drift.h"
}

namespace {

estimate Ratio(const std::vector<double> &base, const std::vector<double> &changed, bool timed,
               double confidence = 0.95) {
    const double drift = 0.05;
    const gate_samples samples = {base.data(), base.size(), changed.data(), changed.size(), timed};
    return drift_log_ratio(&samples, confidence, &drift);
}

TEST(Drift, UnpairedIntervalsCoverTheTrueRatio) {
    std::mt19937 random(1);
    std::lognormal_distribution<double> speed(0, 0.3);
    for (const auto &[rounds, confidence] : {std::pair{7, 0.95}, {7, 0.995}, {30, 0.95}}) {
        int covered = 0;
        for (int trial = 0; trial < 1000; trial++) {
            std::vector<double> base(rounds);
            std::vector<double> changed(rounds + 1);
            for (double &value : base) value = speed(random);
            for (double &value : changed) value = 1.2 * speed(random);
            const estimate found = Ratio(base, changed, false, confidence);
            covered += found.low <= std::log(1.2) && std::log(1.2) <= found.high;
        }
        EXPECT_GE(covered, 1000 * confidence - 15) << rounds;
        EXPECT_LE(covered, 1000 * confidence + 35) << rounds;
    }
}

TEST(Drift, ARunThatMovedWidensTheAllowance) {
    const std::vector<double> flat(8, 1);
    EXPECT_NEAR(Ratio(flat, flat, true).high, std::log(1.05), 1e-12);
    EXPECT_GE(Ratio(flat, {1, 1, 1, 1, 1.5, 1.5, 1.5, 1.5}, true).high, 2 * std::log(1.5));
    EXPECT_TRUE(std::isnan(Ratio({1, 1}, {2, 2}, true).low));
}

// A short round has no p99.
TEST(Drift, ARoundWithoutTheFigureHidesNoChange) {
    std::vector<double> slow(8, 3);
    slow[2] = NAN;
    EXPECT_NEAR(Ratio(std::vector<double>(8, 1), slow, true).low, std::log(3 / 1.05), 1e-12);
}

}  // namespace
