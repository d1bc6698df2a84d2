#include <sys/resource.h>

#include "tests/verbs/fixture.h"

namespace {

class Rendezvous : public Verbs {
protected:
    // What both ends did for one message.
    Counters Move(size_t len) {
        Burst({a, b}, 1, len);
        Counters both = Read(client);
        for (const auto &[name, value] : Read(server)) both[name] += value;
        return both;
    }
};

INSTANTIATE_VERBS(Rendezvous, RIG_SPIN);

TEST_P(Rendezvous, BeginsAboveEagerMax) {
    Start("eager_max=2k");
    EXPECT_EQ(Move(2048).at("sent_rendezvous"), 0U);
    const Counters seen = Move(2049);
    EXPECT_EQ(seen.at("sent_rendezvous"), 1U);
    EXPECT_EQ(seen.at("sent_eager"), 1U);
}

TEST_P(Rendezvous, ReadsInChunks) {
    Start("rndv=read,rndv_chunk=64k");
    const Counters seen = Move(MiB + 1);
    EXPECT_EQ(seen.at("rdma_reads"), 17U);
    EXPECT_EQ(seen.at("rdma_writes") + seen.at("striped"), 0U);
    EXPECT_EQ(strict_read().most_reads, 16U);
}

TEST_P(Rendezvous, WritesInChunks) {
    Start("rndv=write,rndv_chunk=64k");
    const Counters seen = Move(MiB + 1);
    EXPECT_EQ(seen.at("rdma_writes"), 17U);
    EXPECT_EQ(seen.at("rdma_reads") + seen.at("striped"), 0U);
}

TEST_P(Rendezvous, StripesOverEveryQueuePair) {
    for (const std::string rndv : {"read", "write"}) {
        Start("qps=4,rndv=" + rndv);
        const Counters seen = Move(MiB);
        EXPECT_EQ(seen.at("rdma_" + rndv + "s"), 4U);
        EXPECT_EQ(seen.at("striped"), 3U);
    }
}

TEST_P(Rendezvous, KeepsToTheDevicesLimits) {
    Start("", "tiny");
    EXPECT_EQ(Move(MiB).at("rdma_reads"), 16U);
    EXPECT_EQ(strict_read().longest, 64 * KiB);
    EXPECT_EQ(strict_read().most_reads, 2U);
    EXPECT_EQ(Setting(client, "rndv_chunk"), "64k");
}

TEST_P(Rendezvous, KeepsToThePeersReadDepth) {
    client = OpenWith("reads=3");
    server = Listen(OpenWith("rndv_chunk=4k"));
    Burst(Connect(client, server), 1, 100 * KiB);
    EXPECT_EQ(strict_read().most_reads, 3U);
}

TEST_P(Rendezvous, AWindowSparesRegisteringEachTransfer) {
    for (const bool windows : {true, false}) {
        Start(windows ? "windows=on" : "windows=off");
        a->registered = true;
        const Counters change = Change([&] { Move(Large()); });
        EXPECT_EQ(change.at("window_grants"), windows);
        EXPECT_EQ(change.at("registrations"), windows ? 1U : 2U);  // one is the application's
    }
}

TEST_P(Rendezvous, OpensOnlyTheBufferAndTheDirectionAndOnlyMeanwhile) {
    for (const bool read : {true, false}) {
        for (const bool registered : {true, false}) {
            Start(read ? "windows=on,rndv=read" : "windows=on,rndv=write");
            a->registered = b->registered = registered;
            b->hold_offers = true;
            end_send(a, 100000, 0);
            Until([&] { return b->offered; });
            end_answer(b);
            EXPECT_EQ(strict_read().readable, read ? 100000 : 0);
            EXPECT_EQ(strict_read().writable, read ? 0 : 100000);
            Deliver(a, b);
            EXPECT_EQ(strict_read().readable + strict_read().writable, 0);
        }
    }
}

TEST_P(Rendezvous, TransfersOfOneBufferShareARegistration) {
    static uint8_t buffer[100000];
    Start("");
    const Counters change = Change([&] {
        for (int i = 0; i < 5; i++)
            EXPECT_EQ(xp_send(a->conn, buffer, sizeof buffer, nullptr, 0, nullptr), 0);
    });
    EXPECT_EQ(change.at("sent_unregistered"), 5U);
    EXPECT_EQ(change.at("registrations"), 1U);
}

TEST_P(Rendezvous, AStalledPeerLeavesOthersRoomToPin) {
    rlimit usual{};
    getrlimit(RLIMIT_MEMLOCK, &usual);
    const rlimit common = {8 * MiB, usual.rlim_max};
    setrlimit(RLIMIT_MEMLOCK, &common);
    client = OpenWith("");
    setrlimit(RLIMIT_MEMLOCK, &usual);
    server = Listen(OpenWith(""));
    const Pair stalled = Connect(client, server);
    const Pair other = Connect(client, server);
    end_pause(stalled.b, true);
    for (int i = 0; i < 4; i++) end_send(stalled.a, MiB, 0);
    EXPECT_EQ(stalled.a->posted, 2U);
    Burst(other, 2, MiB);
}

TEST_P(Rendezvous, SendsFromReadOnlyMemory) {
    static const uint8_t kConstant[100000] = {1};
    Start("");
    xp_mr *mr = nullptr;
    ASSERT_EQ(xp_register(client->ctx, const_cast<uint8_t *>(kConstant), sizeof kConstant, &mr), 0);
    ASSERT_EQ(xp_send(a->conn, kConstant, sizeof kConstant, mr, 0, nullptr), 0);
    client->stopped = true;  // the rig knows nothing of this send, and a READ needs no sender
    Until([&] { return b->inbox.count == 1; });
    EXPECT_EQ(b->inbox.items[0].len, sizeof kConstant);
}

}  // namespace
