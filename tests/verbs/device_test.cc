#include <rdma/rdma_cma.h>

#include <atomic>
#include <thread>

#include "tests/verbs/fixture.h"

extern "C" {
#include "core/address.h"
}

namespace {

class Device : public Verbs {
protected:
    std::string ListenError(const std::string &keys, const std::string &host) {
        xp_ctx *ctx = OpenWith(keys)->ctx;
        EXPECT_LT(xp_listen(ctx, (host + ":0").c_str(), nullptr, 0), 0);
        return xp_last_error(ctx)->text;
    }

    // A whole life, in which any step may fail but none may hang, crash or leak.
    bool Live(const std::string &spec) {
        server = rig_open(&bench, spec.c_str());
        client = rig_open(&bench, spec.c_str());
        if (server == nullptr || client == nullptr ||
            xp_listen(server->ctx, (Host() + ":0").c_str(), server->address, XP_ADDRESS_MAX) != 0) {
            return false;
        }
        a = end_connect(client, server->address);
        Until([&] { return a->closed || (a->connected && server->ends->connected); });
        if (a->closed) {
            EXPECT_NE(std::string(a->cause).find("annot"), std::string::npos) << a->cause;
            return false;
        }
        b = server->ends;
        a->registered = true;
        eager_max = a->info.eager_max;
        SendMix(a, 4);
        const auto over = [](void *end) {
            const auto *self = static_cast<rig_end *>(end);
            return self->closed || self->inbox.count == 4;
        };
        return rig_run(&bench, over, b, 30000) && !b->closed;
    }
};

INSTANTIATE_VERBS(Device, RIG_SPIN);

TEST_P(Device, PortGidAndMtuFollowTheAddress) {
    Start("");
    for (const rig_end *end : {a, b}) {
        EXPECT_STREQ(end->info.device, "rxe0");
        EXPECT_EQ(end->info.port, 1U);
        EXPECT_GT(end->info.gid_index, 0);  // 0 is the link-local one
        EXPECT_EQ(end->info.mtu, 4096U);
    }
    EXPECT_NE(ListenError("", "127.0.0.1").find("no RDMA device has the address"),
              std::string::npos);
}

TEST_P(Device, AMissingServerIsNamedWithItsRemedy) {
    Start("");
    const rig_end *lonely = end_connect(client, (Host() + ":1").c_str());
    Until([&] { return lonely->closed; });
    EXPECT_EQ(lonely->status, -ECONNREFUSED);
    EXPECT_NE(std::string(lonely->cause).find("check that a server listens"), std::string::npos);
}

TEST_P(Device, AStrangerIsRejectedAndCostsNothing) {
    Start("");
    const int64_t objects = strict_read().objects;
    std::atomic<int> result{0};
    std::thread stranger([&] {
        xp_address address;
        xp_address_parse(server->address, &address, nullptr);
        rdma_cm_id *id = nullptr;
        rdma_conn_param words{};
        words.private_data = "GET / HTTP/1.0";
        words.private_data_len = 14;
        words.qp_num = 99;
        const bool routed = rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP) == 0 &&
                            rdma_resolve_addr(id, nullptr, &address.any, 30000) == 0 &&
                            rdma_resolve_route(id, 30000) == 0;
        const int code = routed && rdma_connect(id, &words) != 0 ? errno : -1;
        if (id != nullptr) rdma_destroy_id(id);
        result = code;
    });
    while (result == 0) rig_poll(server, 10);  // librdmacm's own timeouts bound this
    stranger.join();
    EXPECT_EQ(result, ECONNREFUSED);
    EXPECT_EQ(strict_read().objects, objects);
    Burst({a, b}, 4, 100);
}

TEST_P(Device, InlineSizeIsProbed) {
    for (const auto &[device, limit] : {std::pair{"tiny", 0U}, {"ordered", 96U}}) {
        Start("eager_rdma=off", device);
        EXPECT_EQ(Setting(client, "inline"), std::to_string(limit));
        EXPECT_EQ(Change([&] { OneByOne({a, b}, 1, 88); }).at("sent_inline"), limit / 96);
        EXPECT_EQ(Change([&] { OneByOne({a, b}, 1, 89); }).at("sent_inline"), 0U);
        rig_close(client);
        rig_close(server);
    }
    EXPECT_EQ(ListenError("inline=128", Host()), "inline=128 is above rxe0's limit of 96");
}

TEST_P(Device, InlineCanBeSwitchedOff) {
    Start("inline=0");
    OneByOne({a, b}, 40, 0);
    EXPECT_EQ(Read(client).at("sent_inline"), 0U);
}

TEST_P(Device, TimersAndRetriesReachTheQueuePair) {
    Start("");
    EXPECT_EQ(strict_read().rnr_timer, 12);
    Start("rnr_timer=1ms,ack_timeout=1s,retries=3,rnr_retries=5");
    const strict_tally seen = strict_read();
    EXPECT_EQ(std::tuple(seen.rnr_timer, seen.ack_timeout, seen.retries, seen.rnr_retries),
              std::tuple(14, 18, 3, 5));
    EXPECT_EQ(Setting(client, "rnr_timer"), "1280us");
}

TEST_P(Device, RunningOutOfRnrRetriesNamesTheRemedy) {
    Start("srq=2,srq_max=2,rnr_retries=1");
    server->stopped = true;
    for (int i = 0; i < 8; i++) end_send(a, 8, 0);
    Until([&] { return a->closed; });
    EXPECT_EQ(a->status, -ENOBUFS) << a->cause;
}

TEST_P(Device, ALoneMessageIsOneRequestAndOneDoorbell) {
    for (const char *keys : {"eager_rdma=off", "eager_rdma_after=1"}) {
        Start(keys);
        OneByOne({a, b}, 2, 8);
        Settle();
        const strict_tally before = strict_read();
        const Counters change = Change([&] { OneByOne({a, b}, 1, 8); });
        EXPECT_EQ(strict_read().requests - before.requests, 1U);
        EXPECT_EQ(strict_read().doorbells - before.doorbells, 1U);
        EXPECT_EQ(change.at("work_requests"), 1U);
        EXPECT_EQ(change.at("doorbells"), 1U);
    }
}

TEST_P(Device, AStreamSignalsSparsely) {
    Start("");
    for (const size_t len : {8, 1000, 8192}) {
        const strict_tally before = strict_read();
        Burst({a, b}, 640, len);
        EXPECT_LE(16 * (strict_read().signalled - before.signalled),
                  strict_read().requests - before.requests)
            << len;
    }
    Start("signal_every=1");
    EXPECT_EQ(Change([&] { Burst({a, b}, 10, 8); }).at("signalled"), 10U);
}

TEST_P(Device, ASmallSendQueueStalls) {
    for (const bool small : {true, false}) {
        Start(small ? "send_queue=8" : "");
        EXPECT_EQ(Change([&] { Burst({a, b}, 50, 8); }).at("send_stalls") > 0, small);
    }
}

TEST_P(Device, ASmallCqIsSharedWithoutOverrunAndThenRefusesPeers) {
    Start("cq=256");
    std::vector<Pair> pairs;
    while (pairs.size() < 12) pairs.push_back(Connect(client, server));
    for (const Pair &pair : pairs) {
        for (int i = 0; i < 100; i++) end_send(pair.a, 8, 0);
    }
    for (const Pair &pair : pairs) Deliver(pair.a, pair.b);
    Start("cq=256,srq=0");
    Connect(client, server);
    const rig_end *third = end_connect(OpenWith(""), server->address);
    Until([&] { return third->closed; });
    EXPECT_NE(std::string(third->cause).find("raise cq"), std::string::npos) << third->cause;
}

TEST_P(Device, EachAllocationFailsInTurn) {
    for (const char *spec : {"verbs:srq=2,qps=2,windows=on,eager_rdma_after=1,eager_max=1k",
                             "verbs:srq=0,rndv=write,eager_max=1k"}) {
        uint32_t nth = 0;
        for (bool failed = true; failed;) {
            ASSERT_LT(++nth, 100U);
            strict_fail_call(nth);
            const bool lived = Live(spec);
            failed = strict_failed();
            EXPECT_TRUE(lived || failed) << spec << bench.fault << a->cause;
            strict_fail_call(0);
            rig_destroy(&bench);
            rig_init(&bench, RIG_SPIN);
            ASSERT_EQ(strict_read().objects, 0) << spec << " " << nth;
        }
        EXPECT_GT(nth, 18U);
    }
}

}  // namespace
