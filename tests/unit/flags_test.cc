#include <gtest/gtest.h>
#include <jansson.h>

#include <cstring>
#include <vector>

extern "C" {
#include "bench/base/params.h"
#include "bench/base/wire.h"
}

namespace {

using Sizes = std::vector<uint64_t>;

Sizes ParseSizes(const char *text) {
    flag row = {};
    row.name = "sizes";
    row.type = FLAG_SIZES;
    row.max = XP_MESSAGE_MAX;
    size_list list = {};
    flag_set(&row, &list, text, nullptr);
    return Sizes(list.items, list.items + list.count);
}

TEST(Flags, SizesAreListsAndDoublingRanges) {
    EXPECT_EQ(ParseSizes("8,64k"), (Sizes{8, 65536}));
    EXPECT_EQ(ParseSizes("0..4,1KiB..3k"), (Sizes{0, 1, 2, 4, 1024, 2048, 3072}));
    EXPECT_EQ(ParseSizes("0..2G").size(), 33U);
    for (const char *bad :
         {"", ",", "8,", "-1", "8..4", "..8", "8..", "3G", "8,8", "1..2..4", "x"}) {
        EXPECT_EQ(ParseSizes(bad), Sizes{}) << bad;
    }
}

TEST(Flags, ARefusalGivesTheAcceptedForm) {
    const char *const cases[][3] = {{"batch", "0", "from 1 to 65536"},
                                    {"batch", "auto", "from 1 to 65536"},
                                    {"window", "99999999999999999999", "1073741824, or auto"},
                                    {"time", "200", "with its unit"},
                                    {"wait", "busy", "auto or spin or sleep"},
                                    {"verify", "maybe", "on or off"}};
    for (const auto &[name, text, form] : cases) {
        bench_params params = {};
        xp_error why = {};
        EXPECT_EQ(flag_set(flag_find(param_flags, name), &params, text, &why), -EINVAL);
        EXPECT_NE(strstr(why.text, form), nullptr) << why.text;
    }
}

TEST(Flags, ParametersSurviveThePlan) {
    bench_params sent = {}, received = {};
    flags_init(param_flags, &sent);
    sent.time = 1234567891;
    sent.buffers = BUFFERS_FRESH;
    sent.verify = 1;
    json_t *saved = flags_save(param_flags, &sent);
    ASSERT_EQ(flags_load(param_flags, &received, saved, nullptr), 0);
    EXPECT_EQ(memcmp(&sent, &received, sizeof sent), 0);
    json_object_set_new(saved, "ranks", json_integer(-1));
    EXPECT_EQ(flags_load(param_flags, &received, saved, nullptr), -EINVAL);
    json_decref(saved);
}

TEST(Wires, ASpecAsksForThoseItNames) {
    const wire_set tcp = 1U << XP_WIRE_TCP, rdma = 1U << XP_WIRE_RDMA, shm = 1U << XP_WIRE_SHM;
    EXPECT_EQ(wires_asked("tcp"), tcp);
    EXPECT_EQ(wires_asked("verbs:srq=4"), rdma);
    EXPECT_EQ(wires_asked("ucx:TLS=rc_verbs,sm,net_devices=a,tcp"), rdma | shm);
    for (const char *any : {"ucx", "ucx:tls=all", "ucx:tls=^rc,ud"})
        EXPECT_EQ(wires_asked(any), 0U);
}

}  // namespace
