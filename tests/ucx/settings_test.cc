// UCX's settings in a spec, and the wires and devices that follow from them.
#include "tests/conformance/settings.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "tests/ucx/fixture.h"

namespace {

constexpr size_t kLarge = 100000;

TEST(Settings, AnySpellingIsReportedUnderOneKey) {
    for (const std::string key :
         {"rndv_scheme", "RNDV_SCHEME", "UCX_RNDV_SCHEME", "ucx_Rndv_scheme"}) {
        Ucx ucx;
        auto settings = SettingsOf(ucx.Open("ucx:tls=tcp," + key + "=get_zcopy")->ctx);
        EXPECT_EQ(settings["rndv_scheme"], "get_zcopy") << key;
        EXPECT_EQ(settings["tls"], "tcp");
        EXPECT_EQ(settings["ucx_version"].rfind("1.", 0), 0U);
    }
}

TEST(Settings, InheritedNamesAndTheEnvironmentAreReported) {
    setenv("UCX_TCP_NODELAY", "y", 1);
    Ucx ucx;
    auto settings = SettingsOf(ucx.Open("ucx:UCX_RC_RX_QUEUE_LEN=1024")->ctx);
    unsetenv("UCX_TCP_NODELAY");
    EXPECT_EQ(settings["rc_rx_queue_len"], "1024");
    EXPECT_EQ(settings["tcp_nodelay"], "y");
}

TEST(Settings, MistakesAreNamed) {
    const std::map<std::string, std::string> mistakes = {
        {"rndv_tresh=16k", "did you mean 'rndv_thresh'"},
        {"rc_rx_queu_len=4", "did you mean 'rc_rx_queue_len'"},
        {"eager_maxx=4k", "did you mean 'eager_max'"},
        {"tls=tpc,sm", "unknown transport 'tpc'"},
        {"tls=rc_verb", "did you mean 'rc_verbs'"},
        {"rndv_thresh=soon", "rndv_thresh=soon"},
        {"tcp_tx_seg_size=big", "'big'"},
        {"tls=tcp,UCX_TLS=sm", "twice"},
        {"module_dir=/tmp", "set UCX_MODULE_DIR in the environment"},
        {"log_file=ucx.log", "set UCX_LOG_FILE in the environment"},
        {"rndv_thresh=-1", "rndv_thresh=-1: it takes a size"},
        {"rndv_thresh=99999999999999999999", "it takes a size"},
        {"max_rndv_rails=-2", "it takes a whole number"},
        {"mm_fifo_size=4294967296", "it takes a whole number"},
        {"keepalive_interval=-1s", "it takes a time"},
        {"tcp_nodelay=perhaps", "it takes on or off"},
    };
    for (const auto &[setting, words] : mistakes) {
        const xp_error why = RefusalOf("ucx:" + setting);
        EXPECT_EQ(why.code, -EINVAL) << setting;
        EXPECT_TRUE(Says(why.text, words));
    }
}

// A rendezvous cannot end before it is answered; an eager send can.
TEST(Settings, TheRendezvousThresholdDecidesTheProtocol) {
    for (const std::string tls : {"tcp", "sm"}) {
        for (const bool eager : {false, true}) {
            Ucx ucx;
            const auto pair =
                ucx.Connect("ucx:tls=" + tls + ",rndv_thresh=" + (eager ? "1m" : "16k"));
            pair.b->hold_offers = true;
            end_send(pair.a, kLarge, 0);
            ucx.Until([&] { return pair.b->offered; });
            ucx.Deliver({pair.b, pair.a}, 1);
            EXPECT_EQ(pair.a->events[XP_EVENT_SENT], eager ? 1U : 0U) << tls;
            end_answer(pair.b);
            ucx.Until([&] { return pair.b->inbox.count == 1; });
            EXPECT_EQ(pair.b->inbox.items[0].hash, pair.a->outbox.items[0].hash);
        }
    }
}

TEST(Settings, AnOfferInOneFragmentCanWaitForItsAnswer) {
    for (const std::string tls : {"tcp", "sm"}) {
        Ucx ucx;
        const auto pair = ucx.Connect("ucx:eager_max=16,tls=" + tls);
        pair.b->hold_offers = true;
        const std::vector<size_t> sizes = {17, 4000, 18, 5000};
        for (const size_t size : sizes) end_send(pair.a, size, 0);
        for (size_t i = 0; i < sizes.size(); i++) {
            ucx.Until([&] { return pair.b->offered; });
            end_answer(pair.b);
            ucx.Until([&] { return pair.b->inbox.count > i; });
            EXPECT_EQ(pair.b->inbox.items[i].hash, pair.a->outbox.items[i].hash);
        }
    }
}

TEST(Settings, OneOfATransportReachesItAndLeavesTheEnvironmentAlone) {
    setenv("UCX_TCP_PORT_RANGE", "0", 1);
    Ucx ucx;
    ucx.Connect("ucx:tls=tcp,tcp_port_range=21000-21999");
    EXPECT_STREQ(getenv("UCX_TCP_PORT_RANGE"), "0");
    unsetenv("UCX_TCP_PORT_RANGE");
    const auto bound = BoundAddresses();
    EXPECT_TRUE(std::any_of(bound.begin(), bound.end(),
                            [](const auto &one) { return std::stoi(one.second) / 1000 == 21; }));
}

TEST(Settings, TakeTheSpellingsOfOurOwnKeys) {
    Ucx ucx;
    auto settings =
        SettingsOf(ucx.Open("ucx:tls=tcp,rndv_thresh_fallback=4KiB,tcp_tx_seg_size=16kb,"
                            "tcp_nodelay=True,zcopy_thresh=inf")
                       ->ctx);
    EXPECT_EQ(settings["rndv_thresh_fallback"], "4K");
    EXPECT_EQ(settings["tcp_tx_seg_size"], "16k");
    EXPECT_EQ(settings["tcp_nodelay"], "y");
    EXPECT_EQ(settings["zcopy_thresh"], "inf");
}

TEST(Wires, NoDeviceIsNeverAFallback) {
    const xp_error why = RefusalOf("ucx:tls=rc,net_devices=absent0:1");
    EXPECT_EQ(why.code, -ENODEV);
    EXPECT_TRUE(Says(why.text, "no RDMA device for tls=rc with net_devices=absent0:1"));
    EXPECT_EQ(RefusalOf("ucx:tls=tcp,net_devices=absent0").code, -ENODEV);
    EXPECT_EQ(RefusalOf("ucx:tls=self").code, -ENODEV);
}

TEST(Wires, AreReadFromTheLanes) {
    Ucx ucx;
    const xp_conn_info &posix = ucx.Connect("ucx:tls=posix").a->info;
    EXPECT_EQ(posix.wire, XP_WIRE_SHM);
    EXPECT_STREQ(posix.detail, "posix/memory");
    EXPECT_EQ(ucx.Connect("ucx").a->info.wire, XP_WIRE_SHM);
    const xp_conn_info &mixed = ucx.Connect(ucx.Open("ucx"), ucx.Listen("ucx:tls=tcp")).a->info;
    EXPECT_EQ(mixed.wire, XP_WIRE_TCP);
    EXPECT_STREQ(mixed.detail, "tcp/lo");
}

TEST(Wires, EndsWithNoneInCommonDoNotConnect) {
    Ucx ucx;
    const rig_end *end = end_connect(ucx.Open("ucx:tls=sm"), ucx.Listen("ucx:tls=tcp")->address);
    ucx.Until([&] { return end->closed; });
    EXPECT_EQ(end->status, -EHOSTUNREACH);
    EXPECT_TRUE(Says(end->cause, "no wire in common"));
}

TEST(Wires, AFailureAtTheListenerReachesWhoeverConnects) {
    Ucx ucx;
    const rig_node *server = ucx.Listen("ucx:tls=tcp,tcp_rx_seg_size=1k");
    const rig_end *end = end_connect(ucx.Open("ucx:tls=tcp"), server->address);
    ucx.Until([&] { return end->closed; });
    EXPECT_TRUE(Says(end->cause, "set-up failed at the peer"));
    EXPECT_TRUE(Says(end->cause, "RX segment size"));
}

TEST(Wires, LoopbackBindsNothingElsewhere) {
    for (const std::string spec : {"ucx", "ucx:tls=tcp"}) {
        for (const std::string host : {"127.0.0.1", "::1"}) {
            Ucx ucx;
            rig_node *server = ucx.Listen(spec, host == "::1" ? "[::1]" : host);
            ucx.Deliver(ucx.Connect(ucx.Open(spec), server), kLarge);
            for (const auto &bound : BoundAddresses())
                EXPECT_TRUE(bound.first == "127.0.0.1" || bound.first == host) << bound.first;
        }
    }
}

TEST(Wires, OneContextReachesBothFamilies) {
    Ucx ucx;
    rig_node *client = ucx.Open("ucx:tls=tcp");
    std::vector<char> buffer(kLarge);
    xp_mr *early = nullptr;
    ASSERT_EQ(xp_register(client->ctx, buffer.data(), buffer.size(), &early), 0);
    for (const char *host : {"127.0.0.2", "[::1]"}) {
        const auto pair = ucx.Connect(client, ucx.Listen("ucx:tls=tcp", host));
        pair.a->registered = true;
        ucx.Deliver(pair, kLarge);
    }
    EXPECT_EQ(xp_deregister(early), 0);
}

}  // namespace
