#include "tests/verbs/fixture.h"

namespace {

class Ring : public Verbs {
protected:
    void Earn(const Pair &pair) {
        OneByOne(pair, 16, 8);
        Burst({pair.b, pair.a}, 1, 8);  // behind the grant
    }

    // Of `count` lone messages, how many went by the ring; the rest must have gone by the SRQ.
    uint64_t ByRing(const Pair &pair, size_t count, size_t len = 8) {
        const Counters change = Change([&] { OneByOne(pair, count, len); });
        EXPECT_EQ(change.at("sent_ring") + change.at("sent_eager"), count);
        return change.at("sent_ring");
    }
};

INSTANTIATE_VERBS(Ring, RIG_SPIN);

TEST_P(Ring, IsEarnedAndThenCarriesEverySmallMessage) {
    Start("eager_rdma_after=40");
    EXPECT_EQ(ByRing({a, b}, 39), 0U);
    EXPECT_EQ(Read(server).at("rings"), 0U);
    Earn({a, b});
    const uint64_t refills = Read(server).at("receive_refills");
    EXPECT_EQ(ByRing({a, b}, 300), 300U);
    EXPECT_EQ(Read(server).at("receive_refills"), refills);
    EXPECT_EQ(Read(client).at("ring_fallbacks"), 0U);
}

TEST_P(Ring, OffAtEitherEndMeansNone) {
    for (const bool at_server : {true, false}) {
        server = Listen(OpenWith(at_server ? "eager_rdma=off" : ""));
        client = OpenWith(at_server ? "" : "eager_rdma=off");
        EXPECT_EQ(ByRing(Connect(client, server), 50), 0U);
    }
}

TEST_P(Ring, ItsSizeSetsTheLargestUnit) {
    Start("eager_rdma_size=4k");
    Earn({a, b});
    EXPECT_EQ(ByRing({a, b}, 1, 496), 1U);
    EXPECT_EQ(ByRing({a, b}, 1, 497), 0U);
    EXPECT_EQ(strict_read().writable, 4096 + 512);
}

TEST_P(Ring, OnlySoManyPeersGetOneAndALeaverFreesIts) {
    Start("eager_rdma_peers=1");
    const Pair second = Connect(client, server);
    Earn({a, b});
    Earn(second);
    EXPECT_EQ(ByRing({a, b}, 5), 5U);
    EXPECT_EQ(ByRing(second, 5), 0U);
    xp_disconnect(a->conn, 0);
    Until([&] { return a->closed && b->closed; });
    Earn(second);
    EXPECT_EQ(ByRing(second, 5), 5U);
}

TEST_P(Ring, WhenFullFallsBackInOrderOnEveryKindOfDevice) {
    for (const std::string device : {"strict", "scrambled", "ordered"}) {
        Start("eager_rdma_size=1k", device.c_str());
        Earn({a, b});
        const Counters change = Change([&] {
            for (size_t len = 0; len < 110; len += 11) Burst({a, b}, 100, len);
        });
        EXPECT_GT(change.at("sent_ring"), 0U);
        EXPECT_GT(change.at("ring_fallbacks"), 0U);
        EXPECT_EQ(change.at("ring_fallbacks"), change.at("sent_eager"));
        EXPECT_EQ(Read(server).at("received_early"), 0U);
        EXPECT_EQ(Read(server).at("rings_in_order"), device == "ordered");
        rig_close(client);
        rig_close(server);
    }
}

TEST_P(Ring, ASleeperWakesForAWriteFromASenderThatNeverPolls) {
    Start("");
    Earn({a, b});
    client->stopped = true;
    bench.wait = RIG_ARM;
    Settle();
    const Counters change = Change([&] { end_send(a, 8, XP_COPY); });
    EXPECT_EQ(change.at("sent_ring"), 1U);
    Until([&] { return b->inbox.count == a->outbox.count; });
}

TEST_P(Ring, StopsForASleeperAndIsEarnedAgain) {
    Start("");
    Earn({a, b});
    ASSERT_GE(xp_arm(server->ctx), 0);
    Burst({b, a}, 1, 8);  // behind the request to stop
    EXPECT_EQ(ByRing({a, b}, 5), 0U);
    Earn({a, b});
    EXPECT_EQ(ByRing({a, b}, 5), 5U);
}

}  // namespace
