#include "tests/verbs/fixture.h"

namespace {

class Srq : public Verbs {
protected:
    std::vector<Pair> ConnectMany(size_t count) {
        std::vector<Pair> pairs;
        pairs.reserve(count);
        while (pairs.size() < count) pairs.push_back(Connect(client, server));
        return pairs;
    }

    // Every peer sends before the receiver polls again.
    void Incast(const std::vector<Pair> &pairs, size_t each, size_t len = 100) {
        for (const Pair &pair : pairs) {
            for (size_t i = 0; i < each; i++) end_send(pair.a, len, 0);
        }
        usleep(20000);
        for (const Pair &pair : pairs) Deliver(pair.a, pair.b);
    }
};

INSTANTIATE_VERBS(Srq, RIG_SPIN);

TEST_P(Srq, GrowsUnderPressureUpToItsMaximum) {
    Start("srq=4,srq_max=32,eager_rdma=off");
    const std::vector<Pair> pairs = ConnectMany(4);
    for (int i = 0; i < 20 && Read(server).at("srq_depth") < 32; i++) Incast(pairs, 16);
    Incast(pairs, 16);
    const Counters seen = Read(server);
    EXPECT_EQ(seen.at("srq_depth"), 32U);
    EXPECT_EQ(seen.at("srq_growths"), 3U);
    EXPECT_GT(seen.at("srq_limit_events"), 0U);
}

TEST_P(Srq, AFixedDepthRunsDryAndStaysPut) {
    Start("srq=4,srq_max=4,eager_rdma=off");
    const uint64_t rnr = Read(server).at("rnr");
    server->stopped = true;
    for (int i = 0; i < 16; i++) end_send(a, 100, 0);
    Until([&] { return Read(client).at("rnr") > rnr; });
    server->stopped = false;
    Deliver(a, b);
    const Counters seen = Read(server);
    EXPECT_EQ(seen.at("srq_depth"), 4U);
    EXPECT_EQ(seen.at("srq_growths"), 0U);
    EXPECT_EQ(seen.at("srq_low_water"), 0U);
}

TEST_P(Srq, ADeepQueueFeelsNoPressure) {
    Start("srq=512,eager_rdma=off");
    const std::vector<Pair> pairs = ConnectMany(4);
    const uint64_t rnr = Read(server).at("rnr");
    Incast(pairs, 16);
    const Counters seen = Read(server);
    EXPECT_EQ(seen.at("rnr"), rnr);
    EXPECT_EQ(seen.at("srq_growths") + seen.at("srq_limit_events"), 0U);
    EXPECT_GE(seen.at("srq_low_water"), 512U - 64 - 16);
    EXPECT_LT(seen.at("srq_low_water"), 512U);
}

TEST_P(Srq, AHighLowWaterMarkIsPressureSooner) {
    Start("srq=512,srq_low=508,eager_rdma=off");
    Burst({a, b}, 16, 100);
    EXPECT_GT(Read(server).at("srq_growths"), 0U);
}

TEST_P(Srq, RefillsComeInBatches) {
    for (const uint64_t batch : {1, 32}) {
        Start("eager_rdma=off,srq_refill=" + std::to_string(batch));
        EXPECT_EQ(Change([&] { OneByOne({b, a}, 64, 8); }).at("receive_refills"), 64 / batch);
    }
}

TEST_P(Srq, BufferSizeSetsWhatIsPinnedAndPacked) {
    Start("");
    const uint64_t usual = Read(server).at("pinned_bytes");
    Start("srq_buffer=1k,eager_max=1k");
    EXPECT_LT(Read(server).at("pinned_bytes"), usual / 7);
    EXPECT_EQ(Setting(server, "pack"), "1k");
}

TEST_P(Srq, DepthOneServesManyPeersWhileOneIsStalled) {
    Start("srq=1,srq_max=1,eager_rdma=off,rnr_timer=10us");
    const std::vector<Pair> pairs = ConnectMany(8);
    end_pause(b, true);
    for (int i = 0; i < 8; i++) end_send(a, 100, 0);
    Incast(pairs, 4);
    Incast(pairs, 1, Large());
    EXPECT_EQ(b->inbox.count, 0U);
    end_pause(b, false);
    Deliver(a, b);
}

TEST_P(Srq, ItsOnlyBufferSurvivesPeersThatDieInMidMessage) {
    Start("srq=1,srq_max=1,eager_rdma=off,eager_max=64k,rnr_timer=10us");
    for (int i = 0; i < 8; i++) {
        const Pair pair = Connect(client, server);
        for (int j = 0; j < 4; j++) end_send(pair.a, 64 * KiB, 0);
        xp_disconnect((i % 2 != 0 ? pair.a : pair.b)->conn, XP_ABORT);
        Until([&] { return pair.a->closed && pair.b->closed; });
    }
    Burst({a, b}, 4, 100);
}

TEST_P(Srq, PeersThatAbortCostADeepQueueNoMemory) {
    Start("eager_rdma=off,srq_refill=1");
    const uint64_t before = Read(server).at("pinned_bytes");
    for (int i = 0; i < 4; i++) {
        const Pair pair = Connect(client, server);
        xp_disconnect(pair.a->conn, XP_ABORT);
        Until([&] { return pair.a->closed && pair.b->closed; });
    }
    EXPECT_EQ(Read(server).at("pinned_bytes"), before);
}

TEST_P(Srq, OwnQueuesNeverRunDryWhereAskedForOrNeeded) {
    for (const auto &[keys, device] :
         {std::pair{"srq=0", "strict"}, {"", "no_srq"}, {"", "iwarp"}}) {
        Start(keys, device);
        const std::vector<Pair> pairs = ConnectMany(2);
        const Counters change = Change([&] { Incast(pairs, 100, 5000); });
        EXPECT_EQ(Setting(server, "srq"), "0");
        EXPECT_EQ(change.count("srq_depth"), 0U);
        EXPECT_EQ(change.at("rnr"), 0U);
        EXPECT_GT(change.at("credit_stalls"), 0U);
        rig_close(client);
        rig_close(server);
    }
}

TEST_P(Srq, TwoHundredAndFiftySixPeersShareOne) {
    Start("srq=256,srq_max=256,eager_rdma=off");
    const uint64_t before = Read(server).at("pinned_bytes") + Read(client).at("pinned_bytes");
    const std::vector<Pair> pairs = ConnectMany(255);
    Incast(pairs, 4);
    Incast(pairs, 1, 5000);
    Incast(pairs, 1, 20000);
    const uint64_t after = Read(server).at("pinned_bytes") + Read(client).at("pinned_bytes");
    EXPECT_EQ(after, strict_read().pinned);
    EXPECT_LE(after - before, KiB * 4 * 255);
    RecordProperty("pinned_growth", static_cast<int>(after - before));
}

TEST_P(Srq, StalledPeersCannotHoldEverySendBuffer) {
    Start("srq=1,srq_max=1,eager_rdma=off,rnr_timer=20ms");
    const std::vector<Pair> stalled = ConnectMany(10);
    const Pair other = Connect(client, Listen(OpenWith("")));
    server->stopped = true;
    for (const Pair &pair : stalled) {
        for (int i = 0; i < 100; i++) end_send(pair.a, 1000, 0);
    }
    Burst(other, 50, 1000);
    EXPECT_GT(Read(client).at("send_stalls"), 0U);
}

}  // namespace
