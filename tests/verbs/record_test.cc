// The ring's decoder, alone: however a record's bytes are placed, it is taken whole or not at all.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

extern "C" {
#include "transports/verbs/record.h"
#include "transports/verbs/timers.h"
}

namespace {

constexpr uint32_t kRoom = 4096;
constexpr uint64_t kPosition = 123456;

class Record {
public:
    Record(const std::vector<uint8_t> &body, verbs_seal kind)
        : header(xp_header_make(XP_UNIT_MESSAGE, body.size(), 0x1234, 0x5678)),
          bytes(verbs_record_size(body.size()), 0xee),
          seal(kind) {
        const uint8_t nothing = 0;
        verbs_record_write(bytes.data(), header, body.empty() ? &nothing : body.data(), seal,
                           kPosition);
    }

    void Place(size_t from, size_t len) {
        memcpy(Ring() + from, bytes.data() + from, len);
    }

    void Clear() {
        memset(Ring(), 0, bytes.size());
    }

    xp_header Read(uint64_t position = kPosition) {
        return verbs_record_read(Ring(), kRoom, seal, position);
    }

    // A zero that has not arrived is as good as one that has, so compare bytes, not placements.
    bool ReadIsRight() {
        return Read() == (memcmp(Ring(), bytes.data(), bytes.size()) == 0 ? header : 0);
    }

    uint8_t *Ring() {
        return reinterpret_cast<uint8_t *>(words.data());
    }

    const xp_header header;
    std::vector<uint8_t> bytes;

private:
    const verbs_seal seal;
    std::vector<uint64_t> words = std::vector<uint64_t>(kRoom / 8);
};

std::vector<uint8_t> Body(size_t len, std::mt19937 &random) {
    std::vector<uint8_t> body(len);
    const unsigned zeros = random() % 4;  // from none to most
    for (uint8_t &byte : body) byte = random() % 4 < zeros ? 0 : random();
    return body;
}

TEST(Record, EverySubsetOfTheSmallestRecordsBytes) {
    Record record({}, VERBS_SEAL_HASH);
    for (unsigned subset = 0; subset < 1U << record.bytes.size(); subset++) {
        record.Clear();
        for (size_t i = 0; i < record.bytes.size(); i++) record.Place(i, subset >> i & 1);
        ASSERT_TRUE(record.ReadIsRight()) << subset;
    }
}

TEST(Record, EverySubsetOfWords) {
    std::mt19937 random(1);
    for (const size_t len : {1, 8, 9, 63, 96}) {
        Record record(Body(len, random), VERBS_SEAL_HASH);
        const size_t words = record.bytes.size() / 8;
        for (unsigned subset = 0; subset < 1U << words; subset++) {
            record.Clear();
            for (size_t i = 0; i < words; i++) record.Place(8 * i, 8 * (subset >> i & 1));
            ASSERT_TRUE(record.ReadIsRight()) << len << " " << subset;
        }
    }
}

TEST(Record, BytesInRandomOrder) {
    for (unsigned seed = 0; seed < 400; seed++) {
        std::mt19937 random(seed);
        Record record(Body(random() % (seed % 8 != 0 ? 300 : kRoom - 16), random), VERBS_SEAL_HASH);
        std::vector<size_t> order(record.bytes.size());
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), random);
        for (const size_t at : order) {
            record.Place(at, 1);
            ASSERT_TRUE(record.ReadIsRight()) << "seed " << seed;
        }
        ASSERT_EQ(record.Read(), record.header);
    }
}

TEST(Record, EveryPrefixOnAnOrderedDeviceThoughTheBodyIsAllFlags) {
    const Record empty({}, VERBS_SEAL_FLAG);
    for (size_t len = 0; len < 600; len++) {
        std::vector<uint8_t> body(len);
        for (size_t i = 0; i < len; i++) body[i] = empty.bytes[8 + i % 8];
        Record record(body, VERBS_SEAL_FLAG);
        for (size_t at = 0; at < record.bytes.size(); at++) {
            ASSERT_EQ(record.Read(), 0U) << len << " " << at;
            record.Place(at, 1);
        }
        ASSERT_EQ(record.Read(), record.header);
    }
}

TEST(Record, OneFromAnEarlierLapIsNotTaken) {
    Record record({1, 2, 3}, VERBS_SEAL_HASH);
    record.Place(0, record.bytes.size());
    EXPECT_EQ(record.Read(), record.header);
    EXPECT_EQ(record.Read(kPosition + 32768), 0U);
}

TEST(Record, ALengthPastTheRoomIsNotFollowed) {
    Record record({}, VERBS_SEAL_FLAG);
    xp_store64(record.Ring(), xp_header_make(XP_UNIT_MESSAGE, 0xffffff, 0, 0));
    EXPECT_EQ(record.Read(), 0U);
}

TEST(Timers, RoundUpToInfiniBandsSteps) {
    const std::vector<std::array<uint64_t, 3>> rnr = {
        {10, 1, 10},        {11, 2, 20},          {30, 3, 30},
        {60, 5, 60},        {640, 12, 640},       {1000, 14, 1280},
        {61440, 25, 61440}, {491520, 31, 491520}, {500000, 0, 655360}};
    for (const auto &[us, code, rounded_us] : rnr) {
        uint64_t ns = us * 1000;
        EXPECT_EQ(verbs_rnr_code(&ns), code) << us;
        EXPECT_EQ(ns, rounded_us * 1000) << us;
    }
    uint64_t ns = 500000000;
    EXPECT_EQ(verbs_ack_code(&ns), 17);
    EXPECT_EQ(ns, 4096U << 17);
}

}  // namespace
