#include <gtest/gtest.h>

#include <map>

extern "C" {
#include "core/address.h"
#include "core/units.h"
}

namespace {

using Parser = bool (*)(const char *, uint64_t *);

void ExpectValues(Parser parse, const std::map<std::string, uint64_t> &cases) {
    for (const auto &[text, wanted] : cases) {
        uint64_t value = 1234;
        EXPECT_TRUE(parse(text.c_str(), &value)) << text;
        EXPECT_EQ(value, wanted) << text;
    }
}

void ExpectRefused(Parser parse, std::initializer_list<const char *> cases) {
    for (const char *text : cases) {
        uint64_t value = 1234;
        EXPECT_FALSE(parse(text, &value)) << text;
        EXPECT_EQ(value, 1234U) << text;
    }
}

TEST(Units, SizesAreBinaryInEverySpelling) {
    ExpectValues(xp_parse_size, {{"0", 0},
                                 {"8B", 8},
                                 {"4k", 4096},
                                 {"4K", 4096},
                                 {"4KiB", 4096},
                                 {"4 kb", 4096},
                                 {"1.5M", 1572864},
                                 {"2G", 2147483648}});
    ExpectRefused(xp_parse_size, {"", "-1", "+1", "k", "4x", "1.5", "1.000", "0.1k", "4k4", "1e3",
                                  "18446744073709551616", "17179869184G"});
}

TEST(Units, TimesNeedAUnit) {
    ExpectValues(xp_parse_time, {{"0", 0},
                                 {"640us", 640000},
                                 {".5ms", 500000},
                                 {"10S", 10000000000},
                                 {"2min", 120000000000}});
    ExpectRefused(xp_parse_time, {"", "10", "-1s", "1.5ns", "ms", "1..5s", "99999999999s"});
}

TEST(Units, WhatIsWrittenReadsBack) {
    char text[XP_UNIT_TEXT_MAX];
    EXPECT_STREQ(xp_format_size(65536, text), "64k");
    EXPECT_STREQ(xp_format_time(640000, text), "640us");
    for (const uint64_t value : {0UL, 1UL, 1000UL, 1025UL, 3UL << 20, 536870912UL, UINT64_MAX}) {
        ExpectValues(xp_parse_size, {{xp_format_size(value, text), value}});
        ExpectValues(xp_parse_time, {{xp_format_time(value, text), value}});
    }
}

TEST(Address, BothFamiliesReadBack) {
    xp_address address;
    char text[XP_ADDRESS_MAX];
    for (const char *given : {"127.0.0.1:0", "127.0.0.9:65535", "[::1]:80"}) {
        ASSERT_EQ(xp_address_parse(given, &address, nullptr), 0) << given;
        EXPECT_STREQ(xp_address_format(&address, text), given);
        ASSERT_TRUE(xp_address_interface(&address, text));
        EXPECT_STREQ(text, "lo");
    }
    for (const char *given : {"", "127.0.0.1", ":80", "::1:80", "[::1", "[:1", "127.0.0.1:65536"}) {
        EXPECT_EQ(xp_address_parse(given, &address, nullptr), -EINVAL) << given;
    }
}

}  // namespace
