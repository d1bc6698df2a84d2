#include "tests/verbs/fixture.h"

#include <array>

void Verbs::SetUp() {
    unsetenv("XPORT_TEST_DEVICE");
    strict_reset_peaks();
    rig_init(&bench, GetParam().wait);
}

void Verbs::TearDown() {
    Conformance::TearDown();
    EXPECT_EQ(strict_read().objects, 0);
    EXPECT_EQ(strict_read().pinned, 0);
}

rig_node *Verbs::OpenWith(const std::string &keys) {
    const std::string spec = "verbs:timeout=10min" + (keys.empty() ? "" : "," + keys);
    rig_node *node = rig_open(&bench, spec.c_str());
    if (node == nullptr) throw std::runtime_error(bench.fault);
    return node;
}

void Verbs::Start(const std::string &keys, const char *device) {
    setenv("XPORT_TEST_DEVICE", device, 1);
    server = Listen(OpenWith(keys));
    client = OpenWith(keys);
    const Pair pair = Connect(client, server);
    a = pair.a;
    b = pair.b;
    eager_max = a->info.eager_max;
}

Verbs::Counters Verbs::Read(const rig_node *node) {
    std::array<xp_counter, XP_COUNTERS_MAX> all{};
    const size_t count = xp_counters(node->ctx, all.data(), all.size());
    Counters counters;
    for (size_t i = 0; i < count; i++) counters[all[i].name] = all[i].value;
    return counters;
}

std::string Verbs::Setting(const rig_node *node, const std::string &key) {
    return SettingsOf(node->ctx).at(key);
}

void Verbs::OneByOne(const Pair &pair, size_t count, size_t len) {
    for (size_t i = 0; i < count; i++) Burst(pair, 1, len);
}

void Verbs::Burst(const Pair &pair, size_t count, size_t len) {
    for (size_t i = 0; i < count; i++) end_send(pair.a, len, 0);
    Deliver(pair.a, pair.b);
}

Verbs::Counters Verbs::Change(const std::function<void()> &action) {
    const Counters before = Read(client);
    action();
    Counters change = Read(client);
    for (auto &[name, value] : change) value -= before.at(name);
    return change;
}
