// The verbs backend's mechanisms, proved by its counters and the strict layer's. For the lab.
#ifndef XPORT_TESTS_VERBS_FIXTURE_H
#define XPORT_TESTS_VERBS_FIXTURE_H

#include <map>

#include "tests/conformance/fixture.h"

extern "C" {
#include "tests/strict/strict.h"
}

#define INSTANTIATE_VERBS(Suite, wait)                                            \
    INSTANTIATE_TEST_SUITE_P(Lab, Suite, testing::Values(Variant{"verbs", wait}), \
                             testing::PrintToStringParamName())

// `a` sends to `b`. Counters are read with at(), so that a misspelt name fails.
class Verbs : public Conformance {
protected:
    using Counters = std::map<std::string, uint64_t>;

    void SetUp() override;
    void TearDown() override;

    // Both ends take `keys`, on the imitated `device`.
    void Start(const std::string &keys, const char *device = "strict");
    rig_node *OpenWith(const std::string &keys);
    static Counters Read(const rig_node *node);
    static std::string Setting(const rig_node *node, const std::string &key);

    // Each message is delivered before the next is sent.
    void OneByOne(const Pair &pair, size_t count, size_t len);
    void Burst(const Pair &pair, size_t count, size_t len);
    // How the client's counters change over `action`.
    Counters Change(const std::function<void()> &action);
};

#endif
