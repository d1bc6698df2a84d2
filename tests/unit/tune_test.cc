#include <gtest/gtest.h>
#include <jansson.h>

#include <string>
#include <vector>

extern "C" {
#include "bench/base/json.h"
#include "tools/analysis/tune.h"
#include "tools/analysis/tune_stages.h"
}

namespace {

struct Row {
    std::vector<double> rates;
    int last_rnr = 0;
    int pinned = 10;
};

std::vector<double> Times(double factor) {
    std::vector<double> rates = {100, 300, 150, 90, 400, 200};  // drifts more than any gain
    for (double &rate : rates) rate *= factor;
    return rates;
}

json_t *Weighed(const std::vector<Row> &rows, size_t planned = 6, bool *futile = nullptr) {
    json_t *results = json_array();
    json_t *candidates = json_array();
    for (const Row &row : rows) {
        json_t *rounds = json_array();
        for (const double &rate : row.rates) {
            json_array_append_new(
                rounds, json_pack("{sf s{si si}}", "messages_per_s", rate, "counters", "rnr",
                                  &rate == &row.rates.back() ? row.last_rnr : 0, "pinned_bytes",
                                  row.pinned));
        }
        const int number = static_cast<int>(json_array_size(results));
        json_array_append_new(results, json_pack("{si so}", "row", number, "rounds", rounds));
        json_array_append_new(candidates, json_pack("{si}", "row", number));
    }
    const tune_terms terms = {1, rows[0].rates.size(), 100};
    tune_weigh(candidates, results, terms);
    if (futile != nullptr) *futile = tune_futile(candidates, results, terms, planned);
    json_decref(results);
    return candidates;
}

size_t Choice(const std::vector<Row> &rows) {
    json_t *candidates = Weighed(rows);
    const size_t best = tune_choose(candidates);
    json_decref(candidates);
    return best;
}

std::string Verdict(const Row &start, const Row &tuned) {
    json_t *pair = Weighed({start, tuned});
    std::string verdict = tune_verdict(json_array_get(pair, 0), json_array_get(pair, 1));
    json_decref(pair);
    return verdict;
}

// Takes `value`.
std::string Text(json_t *value) {
    char *dump = json_dumps(value, JSON_COMPACT);
    std::string text = dump;
    free(dump);
    json_decref(value);
    return text;
}

std::string Rivals(const std::string &key, const size_list &sizes, uint64_t connections) {
    json_t *settings = json_pack("{ss ss ss ss ss}", "eager_max", "8k", "eager_rdma", "on",
                                 "eager_rdma_peers", "16", "rndv", "read", "qps", "1");
    const tune_stage *stage = tune_stages;
    while (key != stage->key) stage++;
    const tune_load load = {&sizes, connections, settings};
    std::string text = Text(tune_rivals(stage, &load));
    json_decref(settings);
    return text;
}

TEST(Tune, TakesTheLargestPairedGain) {
    EXPECT_EQ(Choice({{Times(1)}, {Times(1.1)}, {Times(1.3)}, {Times(1.2)}}), 2U);
}

TEST(Tune, KeepsTheFirstIfTheIntervalIncludesNoGain) {
    std::vector<double> mostly = Times(2);
    mostly[3] = 89;
    EXPECT_EQ(Choice({{Times(1)}, {mostly}, {Times(1)}}), 0U);
}

TEST(Tune, SkipsWhatStarvesFailsOrIsOverBudget) {
    EXPECT_EQ(Choice({{Times(1)}, {Times(2), 1}, {{900, 900}}, {Times(2), 0, 101}, {Times(1.1)}}),
              4U);
}

TEST(Tune, GivesUpSpeedToMeetTheBudget) {
    EXPECT_EQ(Choice({{Times(1), 0, 101}, {Times(0.5), 0, 100}}), 1U);
    EXPECT_EQ(Choice({{Times(1), 0, 101}, {Times(2), 1}, {Times(0.5)}, {Times(3), 1}}), 2U);
}

TEST(Tune, StopsOnlyOnceNoRivalCanWin) {
    const auto futile = [](const std::vector<Row> &rows, size_t planned) {
        bool answer = false;
        json_decref(Weighed(rows, planned, &answer));
        return answer;
    };
    EXPECT_TRUE(futile({{{5, 5}}, {{6, 4}}}, 6));
    EXPECT_FALSE(futile({{{5, 5}}, {{6, 4}}}, 20));
    EXPECT_FALSE(futile({{{5, 5}}, {{6, 4}}, {{6, 6}}}, 6));
    EXPECT_FALSE(futile({{{5, 5}, 0, 101}, {{4, 4}}}, 6));
}

TEST(Tune, Verdicts) {
    EXPECT_EQ(Verdict({Times(1)}, {Times(1.1)}), "faster");
    EXPECT_EQ(Verdict({Times(1)}, {Times(1)}), "as good");
    EXPECT_EQ(Verdict({Times(1)}, {Times(0.9)}), "slower");
    EXPECT_EQ(Verdict({Times(1), 3}, {Times(1)}), "steadier");
    EXPECT_EQ(Verdict({Times(1)}, {Times(2), 1}), "unconfirmed");
    EXPECT_EQ(Verdict({Times(1), 0, 101}, {Times(0.9)}), "fits");
    EXPECT_EQ(Verdict({Times(1), 0, 101}, {}), "none");
}

TEST(Tune, TriesOnlyValuesThatTreatTheLoadDifferently) {
    const size_list mixed = {3, {64, 4096, 32768}};
    const size_list small = {1, {64}};
    EXPECT_EQ(Rivals("eager_max", mixed, 4), R"(["1k","32k"])");
    EXPECT_EQ(Rivals("qps", mixed, 4), R"(["2","4"])");
    EXPECT_EQ(Rivals("rndv", small, 4), "[]");
    EXPECT_EQ(Rivals("eager_rdma_peers", small, 4), "[]");
    EXPECT_EQ(Rivals("eager_rdma_peers", small, 40), R"(["4","64"])");
}

TEST(Tune, CarriesSettingsToOtherLibraries) {
    json_t *settings = json_pack("{ss ss ss ss}", "srq", "512", "srq_max", "512", "eager_max",
                                 "16k", "rndv", "write");
    const std::string text = Text(tune_counterparts(settings));
    json_decref(settings);
    for (const char *word : {"UCX_RC_RX_QUEUE_LEN=512", "MV2_RNDV_PROTOCOL=RPUT",
                             "OMPI_MCA_btl_openib_eager_limit=16512"}) {
        EXPECT_NE(text.find(word), std::string::npos) << text;
    }
    EXPECT_EQ(text.find("RGET"), std::string::npos);
}

}  // namespace
