// What is sent arrives whole, once and in order.
#include <random>
#include <set>

#include "tests/conformance/fixture.h"

extern "C" {
#include "core/units.h"
}

namespace {

// Where protocols are known to change, and any setting in force that could be such a size.
std::set<size_t> Boundaries(xp_ctx *ctx) {
    std::set<size_t> sizes = {512, KiB, 2 * KiB, 4 * KiB, 8 * KiB, 16 * KiB, 64 * KiB, MiB};
    for (const auto &[key, value] : SettingsOf(ctx)) {
        uint64_t size = 0;
        if (xp_parse_size(value.c_str(), &size) && size > 256 && size <= MiB) sizes.insert(size);
    }
    return sizes;
}

using Messages = Conformance;
INSTANTIATE_CONFORMANCE(Messages);

// This spans every device's inline limit, with any header.
TEST_P(Messages, EverySizeFromZero) {
    for (size_t len = 0; len <= 300; len++) end_send(a, len, 0);
    Deliver(a, b);
    EXPECT_EQ(a->events[XP_EVENT_SENT], 301U);
}

TEST_P(Messages, EveryBoundary) {
    std::set<size_t> boundaries = Boundaries(client->ctx);
    boundaries.insert(eager_max);
    for (const size_t boundary : boundaries) {
        // A limit on a whole unit falls short of the boundary by the size of its headers.
        const size_t below = std::min<size_t>(boundary, boundary <= 16 * KiB ? 25 : 1);
        for (size_t len = boundary - below; len <= boundary + 1; len++) end_send(a, len, 0);
        Deliver(a, b);
    }
}

TEST_P(Messages, OrderAcrossSizesBothWays) {
    SendMix(a, 66);
    SendMix(b, 66);
    Deliver(a, b);
    Deliver(b, a);
}

TEST_P(Messages, RegisteredOnEitherSideOrBoth) {
    for (const int sides : {1, 2, 3}) {
        a->registered = (sides & 1) != 0;
        b->registered = (sides & 2) != 0;
        SendMix(a, 11);
        Deliver(a, b);
    }
}

TEST_P(Messages, RandomSizesAndFlags) {
    std::mt19937 random(GetParam().wait);
    for (int i = 0; i < 400; i++) {
        const size_t len = random() % (size_t{2} << (random() % 17));
        const unsigned flags = random() & (len <= eager_max ? XP_MORE | XP_COPY : XP_MORE);
        end_send(i % 3 == 0 ? b : a, len, flags);
    }
    Deliver(a, b);
    Deliver(b, a);
}

TEST_P(Messages, MutualLargeSendsComplete) {
    for (rig_end *from : {a, b, a, b}) end_send(from, 2 * MiB + 1, 0);
    Deliver(a, b);
    Deliver(b, a);
}

TEST_P(Messages, MoreKeepsOrderAndNextPollSendsIt) {
    SendMix(a, 22, XP_MORE);
    for (size_t i = 0; i < 1500; i++) end_send(a, i % 50, XP_MORE);
    Deliver(a, b);
    end_send(a, 8, XP_MORE);
    Deliver(a, b);
}

// A message meets the end of the pack, or misses it by a few bytes either way.
TEST_P(Messages, MoreAtTheEndOfAPack) {
    size_t pack = 0;
    ASSERT_TRUE(xp_parse_size(SettingsOf(client->ctx).at("pack").c_str(), &pack));
    const size_t piece = std::clamp<size_t>(eager_max, 1, 100);
    for (size_t total = pack - std::min<size_t>(pack, 8); total <= pack + 1; total++) {
        for (size_t lead = 0; lead < 4; lead++) {
            size_t used = lead + 4;
            end_send(a, lead, XP_MORE);
            for (; used + piece + 8 <= total; used += piece + 4) end_send(a, piece, XP_MORE);
            end_send(a, total - std::min(total, used + 4), XP_MORE);
            end_send(a, 0, 0);
        }
        Deliver(a, b);
    }
}

TEST_P(Messages, LastSendOfABatchLeavesWithoutAPoll) {
    Settle();
    client->stopped = true;
    const size_t len = std::min<size_t>(eager_max, 8);
    end_send(a, len, XP_MORE);
    end_send(a, len, 0);
    ASSERT_GE(a->posted, 1U);
    Until([&] { return b->inbox.count >= (a->blocked ? 0 : 2); });
    client->stopped = false;
    Deliver(a, b);
}

TEST_P(Messages, CopyFreesTheBufferAndHasNoEvent) {
    for (size_t i = 0; i < 100; i++) {
        end_send(a, eager_max * (i % 5) / 4, i % 3 == 0 ? XP_COPY | XP_MORE : XP_COPY);
    }
    Deliver(a, b);
    Settle();
    EXPECT_EQ(a->events[XP_EVENT_SENT], 0U);
}

TEST_P(Messages, EndsAgreeOnTheSmallerEagerMax) {
    const Pair pair = Connect(Open("eager_max", "256"), server);
    const size_t agreed = std::min<size_t>(eager_max, 256);
    EXPECT_EQ(pair.a->info.eager_max, agreed);
    EXPECT_EQ(pair.b->info.eager_max, agreed);
    for (rig_end *from : {pair.a, pair.b}) {
        for (const size_t len : {agreed, agreed + 1, eager_max}) end_send(from, len, 0);
    }
    Deliver(pair.a, pair.b);
    Deliver(pair.b, pair.a);
}

using Heavy = Conformance;
INSTANTIATE_CONFORMANCE(Heavy);

// Soft-RoCE's largest work request.
TEST_P(Heavy, AroundEightMiB) {
    for (const size_t len : {8 * MiB - 1, 8 * MiB, 8 * MiB + 1}) end_send(a, len, 0);
    Deliver(a, b);
}

TEST_P(Heavy, SixtyFourMiBKeepsItsPlace) {
    a->registered = b->registered = GetParam().wait == RIG_SLEEP;
    for (const size_t len : {size_t{8}, 64 * MiB, size_t{8}}) end_send(a, len, 0);
    Deliver(a, b);
}

TEST_P(Heavy, SequenceNumbersWrap) {
    for (size_t i = 0; i < 67000; i++) end_send(a, i % 1000 == 0 ? eager_max + 1 : i % 24, 0);
    Deliver(a, b);
}

}  // namespace
