// Setting connections up, and what they say of themselves.
#include <sys/socket.h>
#include <unistd.h>

#include <map>

#include "tests/conformance/fixture.h"

extern "C" {
#include "core/address.h"
}

namespace {

using Connections = Conformance;
INSTANTIATE_CONFORMANCE(Connections);

TEST_P(Connections, ReportTheWireThatWasAskedFor) {
    const std::map<std::string, xp_wire> wires = {
        {"tcp,", XP_WIRE_TCP},         {"tcp:", XP_WIRE_TCP},        {"verbs", XP_WIRE_RDMA},
        {"ucx:tls=tcp,", XP_WIRE_TCP}, {"ucx:tls=rc", XP_WIRE_RDMA}, {"ucx:tls=sm,", XP_WIRE_SHM}};
    for (const auto &[start, wire] : wires) {
        if ((GetParam().spec + ",").rfind(start, 0) != 0) continue;
        EXPECT_EQ(a->info.wire, wire) << a->info.detail;
    }
    EXPECT_EQ(b->info.wire, a->info.wire);
    EXPECT_EQ(b->info.eager_max, a->info.eager_max);
    EXPECT_STREQ(a->info.peer, server->address);
    for (const rig_end *end : {a, b}) {
        EXPECT_STRNE(end->info.device, "");
        EXPECT_EQ(end->info.port != 0, end->info.wire == XP_WIRE_RDMA);
    }
}

TEST_P(Connections, AcceptMayBeDeferred) {
    server->defer_accept = true;
    rig_end *near = end_connect(client, server->address);
    SendMix(near, 11);
    Until([&] { return server->ends != b; });
    Settle();
    EXPECT_FALSE(near->connected);
    end_accept(server->ends);
    Deliver(near, server->ends);
}

TEST_P(Connections, RequestMayBeRejected) {
    server->defer_accept = true;
    for (const unsigned flags : {0U, unsigned{XP_ABORT}}) {
        const rig_end *before = server->ends;
        const rig_end *near = end_connect(client, server->address);
        Until([&] { return server->ends != before; });
        xp_disconnect(server->ends->conn, flags);
        Until([&] { return near->closed && server->ends->closed; });
        EXPECT_FALSE(near->connected);
        EXPECT_LT(near->status, 0);
    }
    SendMix(a, 11);
    Deliver(a, b);
}

TEST_P(Connections, NobodyListens) {
    // A bound socket keeps other programs off the port, and refuses connections.
    xp_address address;
    ASSERT_EQ(xp_address_parse((Host() + ":0").c_str(), &address, nullptr), 0);
    socklen_t size = xp_address_size(&address);
    const int holder = socket(address.any.sa_family, SOCK_STREAM, 0);
    ASSERT_EQ(bind(holder, &address.any, size), 0);
    ASSERT_EQ(getsockname(holder, &address.any, &size), 0);
    char text[XP_ADDRESS_MAX];

    const rig_end *near = end_connect(client, xp_address_format(&address, text));
    Until([&] { return near->closed; });
    close(holder);
    EXPECT_FALSE(near->connected);
    EXPECT_LT(near->status, 0);
    SendMix(a, 11);
    Deliver(a, b);
}

TEST_P(Connections, UnansweredConnectTimesOut) {
    server->stopped = true;
    const rig_end *near = end_connect(Open("timeout", "100ms"), server->address);
    Until([&] { return near->closed; });
    EXPECT_FALSE(near->connected);
    EXPECT_LT(near->status, 0);
    server->defer_accept = true;
    server->stopped = false;
    SendMix(a, 11);
    Deliver(a, b);
}

TEST_P(Connections, ConnectMayBeAbandoned) {
    server->defer_accept = true;
    const rig_end *near = end_connect(client, server->address);
    ASSERT_FALSE(near->closed) << near->cause;
    xp_disconnect(near->conn, XP_ABORT);
    Until([&] { return near->closed; });
    EXPECT_FALSE(near->connected);
    SendMix(a, 11);
    Deliver(a, b);
}

TEST_P(Connections, ListenerAlsoConnects) {
    const Pair back = Connect(server, Listen(client));
    SendMix(back.a, 11);
    SendMix(a, 11);
    Deliver(back.a, back.b);
    Deliver(a, b);
}

// They all connect at once. The length of a peer's first message tells the server who it is.
TEST_P(Connections, ManyPeers) {
    constexpr size_t kPeers = 16;
    rig_node *second = Open();
    std::vector<rig_end *> peers;
    for (size_t i = 0; i < kPeers; i++) {
        peers.push_back(end_connect(i % 2 == 0 ? client : second, server->address));
        end_send(peers[i], i, 0);
        SendMix(peers[i], 11);
    }
    Until([&] {
        size_t heard = 0;
        for (const rig_end *far = server->ends; far != b; far = far->next) {
            heard += std::min<size_t>(far->inbox.count, 1);
        }
        return heard == kPeers;
    });
    for (rig_end *far = server->ends; far != b; far = far->next) SendMix(far, 3);
    for (const rig_end *far = server->ends; far != b; far = far->next) {
        const rig_end *near = peers.at(far->inbox.items[0].len);
        Deliver(near, far);
        Deliver(far, near);
    }
}

}  // namespace
