#include "tests/conformance/fixture.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <stdexcept>

namespace {

constexpr int kPatienceMs = 30000;
constexpr int kMomentMs = 30;

std::string Environment(const char *name, const std::string &otherwise) {
    const char *value = getenv(name);
    return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string With(std::string spec, const std::string &key, const std::string &value) {
    const size_t colon = std::min(spec.find(':'), spec.size());
    std::istringstream rest(spec.substr(std::min(colon + 1, spec.size())));
    spec.resize(colon);
    spec += ":" + key + "=" + value;
    for (std::string item; std::getline(rest, item, ',');) {
        if (item.rfind(key + "=", 0) != 0) spec += "," + item;
    }
    return spec;
}

void Print(std::ostream &out, const rig_end &end) {
    out << "posted " << end.posted << "/" << end.outbox.count << ", SENT "
        << end.events[XP_EVENT_SENT] << ", OFFER " << end.events[XP_EVENT_OFFER] << ", received "
        << end.inbox.count << (end.connected ? "" : ", not connected")
        << (end.blocked ? ", blocked" : "") << (end.sending.first ? ", awaits SENT" : "")
        << (end.receiving.first ? ", awaits RECEIVED" : "");
    if (end.closed) out << ", closed " << end.status << " " << end.cause;
}

}  // namespace

void PrintTo(const Variant &variant, std::ostream *out) {
    constexpr std::array<const char *, 3> kWaits = {"spin", "sleep", "arm"};
    for (const char c : variant.spec) *out << (isalnum(c) != 0 ? c : '_');
    *out << '_' << kWaits.at(variant.wait);
}

std::vector<Variant> Variants() {
    std::vector<Variant> variants;
    std::istringstream specs(Environment("XPORT_TEST_SPECS", "tcp"));
    for (std::string spec; specs >> spec;) {
        for (const rig_wait wait : {RIG_SPIN, RIG_SLEEP, RIG_ARM}) variants.push_back({spec, wait});
    }
    return variants;
}

std::string Conformance::Host() {
    return Environment("XPORT_TEST_ADDRESS", Environment("XPORT_LAB_ADDRESS", "127.0.0.1"));
}

void Conformance::SetUp() {
    rig_init(&bench, GetParam().wait);
    server = Listen(Open());
    client = Open();
    const Pair pair = Connect(client, server);
    a = pair.a;
    b = pair.b;
    eager_max = a->info.eager_max;
}

void Conformance::TearDown() {
    if (!HasFailure()) {
        EXPECT_STREQ(bench.fault, "");
    }
    rig_destroy(&bench);
}

void Conformance::GiveUp(const std::string &reason) const {
    std::ostringstream text;
    text << (bench.fault[0] != '\0' ? bench.fault : reason);
    for (size_t i = 0; i < bench.node_count; i++) {
        for (const rig_end *end = bench.nodes[i].ends; end != nullptr; end = end->next) {
            Print(text << "\n  node " << i << ": ", *end);
        }
    }
    throw std::runtime_error(text.str());
}

rig_node *Conformance::Open(const std::string &key, const std::string &value) {
    // So long that the library's own deadline checks cannot stand in for a lost wake-up.
    std::string spec = With(GetParam().spec, "timeout", "10min");
    if (!key.empty()) spec = With(spec, key, value);
    rig_node *node = rig_open(&bench, spec.c_str());
    if (node == nullptr) GiveUp("");
    return node;
}

rig_node *Conformance::Listen(rig_node *node) {
    if (xp_listen(node->ctx, (Host() + ":0").c_str(), node->address, sizeof node->address) != 0) {
        GiveUp(xp_last_error(node->ctx)->text);
    }
    return node;
}

Conformance::Pair Conformance::Connect(rig_node *from, rig_node *to) {
    const rig_end *before = to->ends;
    rig_end *near = end_connect(from, to->address);
    Until([&] {
        return near->closed || (near->connected && to->ends != before && to->ends->connected);
    });
    if (near->closed) GiveUp("could not connect");
    return {near, to->ends};
}

void Conformance::OnEvent(rig_end *end, std::function<void(const xp_event &)> hook) {
    end->hook_arg = &hooks.emplace_back(std::move(hook));
    end->hook = [](void *arg, const xp_event *event) {
        (*static_cast<decltype(hook) *>(arg))(*event);
    };
}

void Conformance::Until(std::function<bool()> done) {
    const auto call = [](void *arg) { return (*static_cast<decltype(done) *>(arg))(); };
    if (!rig_run(&bench, call, &done, kPatienceMs)) GiveUp("stalled");
}

void Conformance::Settle() {
    const auto never = [](void * /*arg*/) { return false; };
    rig_run(&bench, never, nullptr, kMomentMs);
    if (bench.fault[0] != '\0') GiveUp("");
}

void Conformance::Deliver(const rig_end *from, const rig_end *to) {
    Until([&] {
        return from->closed || to->closed ||
               (to->inbox.count >= from->outbox.count && from->sending.first == nullptr);
    });
    if (from->closed || to->closed) GiveUp("the connection was lost");
    ExpectSame(from, to);
}

void Conformance::ExpectSame(const rig_end *from, const rig_end *to) {
    for (size_t i = 0; i < std::min(from->posted, to->inbox.count); i++) {
        const end_message &sent = from->outbox.items[i];
        ASSERT_EQ(to->inbox.items[i].len, sent.len) << "message " << i;
        ASSERT_EQ(to->inbox.items[i].hash, sent.hash) << "message " << i << " of " << sent.len;
    }
    if (from->status == 0 && to->status == 0) {
        EXPECT_EQ(to->inbox.count, from->posted);
    }
}

size_t Conformance::Large() const {
    return eager_max + 100 * KiB;
}

void Conformance::SendMix(rig_end *from, size_t count, unsigned flags) const {
    const std::array<size_t, 11> sizes = {
        8, eager_max + 1, 0, Large(), 1, 1000, eager_max, eager_max + 2, eager_max + 3, 40, 200};
    for (size_t i = 0; i < count; i++) end_send(from, sizes.at(i % sizes.size()), flags);
}
