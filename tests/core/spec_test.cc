#include "tests/conformance/settings.h"

namespace {

using Settings = std::map<std::string, std::string>;

Settings SettingsFor(const char *spec) {
    xp_ctx *ctx = nullptr;
    xp_error why{};
    if (xp_open(spec, &ctx, &why) != 0) throw std::runtime_error(why.text);
    Settings settings = SettingsOf(ctx);
    xp_close(ctx);
    return settings;
}

TEST(Spec, SettingsAreReportedAsTheyTookEffect) {
    Settings settings = SettingsFor("TCP: Eager_Max = 4KiB, timeout=0.5s");
    EXPECT_EQ(settings["eager_max"], "4k");
    EXPECT_EQ(settings["timeout"], "500ms");
    EXPECT_EQ(settings["pack"], "128k");
    EXPECT_EQ(SettingsFor("tcp:pack=1k")["pack"], "8k");
}

TEST(Spec, NullMeansTheEnvironment) {
    setenv("XPORT", "tcp:eager_max=100", 1);
    EXPECT_EQ(SettingsFor(nullptr)["eager_max"], "100");
    unsetenv("XPORT");
    EXPECT_EQ(SettingsFor(nullptr)["eager_max"], "8k");
}

TEST(Spec, NonsenseIsRefusedWithTheAcceptedForm) {
    const Settings cases = {
        {"", "one of tcp, verbs, ucx"},
        {"rdma", "no backend 'rdma'"},
        {"tcp:", "not key=value"},
        {"tcp:pack", "not key=value"},
        {"tcp:pack=", "a size from 64 to 4M, or auto"},
        {"tcp:timeout=10", "a time from"},
        {"tcp:pack=1k,PACK=2k", "given twice"},
        {"verbs:sqr=4", "the nearest is 'srq'"},
        {"verbs:device=mlx5_0", "holds the address"},
        {"verbs:srq=-1", "a count from 0"},
        {"verbs:srq=64,srq_max=8", "below srq=64"},
        {"verbs:srq_buffer=1k", "cannot hold eager_max"},
        {"verbs:rndv=get", "read or write"},
        {"verbs:eager_rdma=maybe", "on or off"},
        {"ucx:tls=", "needs a value"},
        {"tcp:" + std::string(5000, 'x'), "at most 4095 bytes"},
    };
    for (const auto &[spec, words] : cases) {
        xp_error why{};
        EXPECT_EQ(xp_check_spec(spec.c_str(), &why), -EINVAL) << spec;
        EXPECT_NE(std::string(why.text).find(words), std::string::npos) << why.text;
    }
}

TEST(Spec, PeoplesSpellingsAreTaken) {
    for (const char *spec : {"verbs:eager_rdma=1", "verbs:eager_rdma=True",
                             "verbs:rndv=WRITE,srq=1k", "ucx:tls=rc,sm,rndv_thresh=16k"}) {
        xp_error why{};
        EXPECT_EQ(xp_check_spec(spec, &why), 0) << why.text;
    }
}

TEST(Spec, AMissingPluginIsNamed) {
    xp_ctx *ctx = nullptr;
    xp_error why{};
    setenv("XPORT_PLUGIN_DIR", "/nonexistent", 1);
    EXPECT_EQ(xp_open("verbs", &ctx, &why), -ENOENT);
    EXPECT_NE(std::string(why.text).find("libxport-verbs.so in /nonexistent"), std::string::npos);
}

}  // namespace
