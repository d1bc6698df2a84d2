#include <gtest/gtest.h>

#include <fstream>

extern "C" {
#include "bench/base/mix.h"
}

namespace {

std::string Describe(int rc, const size_mix &mix, const xp_error &why) {
    if (rc != 0) return why.text;
    std::ostringstream text;
    for (size_t i = 0; i < mix.count; i++)
        text << mix.items[i].size << ":" << mix.items[i].share << " ";
    return text.str();
}

std::string Parsed(const char *text) {
    size_mix mix{};
    xp_error why{};
    return Describe(mix_parse(text, &mix, &why), mix, why);
}

std::string Read(const std::string &content) {
    size_mix mix{};
    const std::string path = testing::TempDir() + "mix.csv";
    std::ofstream(path) << content;
    xp_error why{};
    return Describe(mix_read(path.c_str(), &mix, &why), mix, why);
}

TEST(Mix, IsSortedSummedAndScaled) {
    EXPECT_EQ(Parsed("1M:5, 64:60%,4k:25,64:10,9:0"), "64:0.7 4096:0.25 1048576:0.05 ");
    EXPECT_EQ(Parsed("0:1,1:1"), "0:0.5 1:0.5 ");
    for (const char *bad : {"", "64", "64:", "64:-1", "64:nan", "3G:1", "64:1,", "x:1"}) {
        EXPECT_EQ(Parsed(bad).find("a mix is SIZE:WEIGHT"), 0U) << bad;
    }
    EXPECT_EQ(Parsed("64:0"), "the mix holds no messages");
}

TEST(Mix, TablesReadAlikeHoweverTheyWereSaved) {
    for (const char *table : {
             "size,count\n64,3000\n4096,1000\n",
             "\xef\xbb\xbfSize;Count\r\n\r\n64;3 000\r\n;\r\n4 KiB;1000,0\r\n",
             ("Message sizes, by count\n\nCOUNT\tnote\tSize "
              "(bytes)\n3000\ta\t64\n1000\t\t4k\n4000\t\tTotal"),
             "\"size\",\"count\"\n\"64\",\"3,000\"\n\"4,096\",\"1e3\"\n",
             "# profile\n64  3000\n4096  1000\n",
             "size,count\n64,1000\nsize,count\n64,2000\n4096,1000\n",
             "size (KB),share\r0.0625,75%\r4,25%\r",
         }) {
        EXPECT_EQ(Read(table), "64:0.75 4096:0.25 ") << table;
    }
}

TEST(Mix, WhatIsUnclearIsNamed) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"size,count\n64,1\n4096,1.250\n", "line 3: '4096,1.250'"},
        {"size,count\n64,1\n4096,1,250\n", "line 3"},
        {"size,count\n64,1\n4096,\n", "line 3"},
        {"size,count\n-64,1\n", "line 2"},
        {"a,b\n64,1\n", "no table"},
        {"size,count\n64,1\n#N/A,5\n", "line 3"},
        {"", "no table"},
        {std::string("s\0i\0z\0e\0", 8), "save it as UTF-8"},
    };
    for (const auto &[table, words] : cases)
        EXPECT_NE(Read(table).find(words), std::string::npos) << Read(table);
}

TEST(Mix, ManySizesMergeAndKeepTheirMean) {
    std::vector<mix_item> items;
    for (uint64_t size = 1; size <= 100000; size++) items.push_back({size, 1});
    size_mix mix{};
    ASSERT_EQ(mix_settle(items.data(), items.size(), &mix, nullptr), 0);
    double mean = 0;
    double small = 0;
    for (size_t i = 0; i < mix.count; i++) {
        mean += mix.items[i].share * static_cast<double>(mix.items[i].size);
        small += mix.items[i].size <= 8192 ? mix.items[i].share : 0;
    }
    EXPECT_GT(mix.count, 100U);
    EXPECT_NEAR(mean, 50000.5, 1);
    EXPECT_NEAR(small, 0.08192, 1e-9);
}

}  // namespace
