// Peers that come and go in any order, stay away, or are not peers at all.
#include <netinet/in.h>
#include <unistd.h>

#include <cerrno>

#include "tests/ucx/fixture.h"

extern "C" {
#include "tests/wrappers/forge.h"
}

namespace {

constexpr size_t kLarge = 1 << 20;

class Peers : public testing::TestWithParam<std::string>, public Ucx {
protected:
    static std::string Spec() {
        return "ucx:timeout=10min,tls=" + GetParam();
    }
};

INSTANTIATE_TEST_SUITE_P(On, Peers, testing::Values("tcp", "sm"),
                         [](const auto &wire) { return wire.param; });

int StrayClient(const std::string &address, const std::string &bytes) {
    sockaddr_in to{};
    to.sin_family = AF_INET;
    to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    to.sin_port = htons(static_cast<uint16_t>(std::stoi(address.substr(address.rfind(':') + 1))));
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT_EQ(connect(fd, reinterpret_cast<sockaddr *>(&to), sizeof to), 0);
    EXPECT_EQ(write(fd, bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
    return fd;
}

TEST_P(Peers, StrayClientsCostOnlyTheirOwnConnections) {
    rig_node *server = Listen(Spec());
    const int silent = StrayClient(server->address, "");
    const std::vector<int> noisy = {
        StrayClient(server->address, "GET / HTTP/1.0\r\n\r\n"),
        StrayClient(server->address, std::string(4096, '\0')),
        StrayClient(server->address, "xportUC1" + std::string(4096, '\xff'))};
    Deliver(Connect(Open(Spec()), server), kLarge);
    EXPECT_EQ(server->ends->next, nullptr);
    for (const int fd : noisy) {
        char byte = 0;
        EXPECT_LE(read(fd, &byte, 1), 0);
        close(fd);
    }
    close(silent);
}

TEST_P(Peers, AForgedOfferEndsItsConnection) {
    const Pair pair = Connect(Spec());
    ASSERT_EQ(forge_offer(pair.a->conn, kLarge, 1), 0);
    Until([&] { return pair.b->closed; });
    EXPECT_EQ(pair.b->status, -EPROTO);
    EXPECT_EQ(pair.b->events[XP_EVENT_OFFER], 0U);
}

TEST_P(Peers, AContextCanBeItsOwn) {
    rig_node *node = Listen(Spec());
    Deliver(Connect(node, node), kLarge);
}

// If two connections had swapped endpoints, ending one would break the other.
TEST_P(Peers, ConnectionsMadeAtOnceBothWaysAreIndependent) {
    constexpr size_t kCount = 16;
    rig_node *nodes[] = {Listen(Spec()), Listen(Spec())};
    std::vector<rig_end *> ends;
    for (size_t i = 0; i < kCount; i++)
        ends.push_back(end_connect(nodes[i % 2], nodes[1 - i % 2]->address));
    for (const rig_end *end : ends) Until([=] { return end->connected; });
    for (size_t i = 0; i < kCount; i += 3) {
        xp_disconnect(ends[i]->conn, XP_ABORT);
        Until([&] { return ends[i]->closed; });
    }
    for (rig_end *end : ends) {
        if (end->closed) continue;
        end_send(end, kLarge, 0);
        Until([=] { return end->events[XP_EVENT_SENT] == 1; });
        EXPECT_EQ(end->failed, 0U) << end->cause;
    }
}

TEST_P(Peers, OneThatGivesUpAtAnyStepDoesNotUpsetTheNext) {
    rig_node *client = Open(Spec());
    rig_node *server = Listen(Spec());
    for (int steps = 0; steps < 12; steps++) {
        const rig_end *quitter = end_connect(client, server->address);
        for (int i = 0; i < steps; i++) rig_poll(i % 2 == 0 ? client : server, 0);
        xp_disconnect(quitter->conn, XP_ABORT);
        Until([=] { return quitter->closed; });
        Deliver(Connect(client, server), kLarge);
    }
}

TEST_P(Peers, LeaveNoDescriptorBehind) {
    rig_node *client = Open(Spec());
    rig_node *server = Listen(Spec());
    const auto visit = [&](unsigned flags) {
        const Pair pair = Connect(client, server);
        Deliver(pair, kLarge);
        xp_disconnect(pair.a->conn, flags);
        Until([=] { return pair.a->closed && pair.b->closed; });
        return OpenDescriptors().size();
    };
    constexpr size_t kVisits = 20;
    const size_t first = visit(0);
    for (size_t i = 0; i < kVisits; i++) visit(i % 2 == 0 ? XP_ABORT : 0);
    // UCX's thread may still be closing the last visit's.
    EXPECT_LT(visit(0), first + kVisits / 2);
}

TEST_P(Peers, OneThatStaysAwayLetsTheSenderSleep) {
    const Pair pair = Connect(Spec() + ",credits=4096,mm_fifo_size=64");
    for (int i = 0; i < 1000; i++) end_send(pair.a, 8, 0);
    int tries = 0;
    for (; tries < 1000 && xp_arm(pair.a->node->ctx) < 0; tries++) rig_poll(pair.a->node, 0);
    EXPECT_LT(tries, 1000);
    Until([&] { return pair.b->inbox.count == 1000; });
}

}  // namespace
