// Core keeps the order of payloads that a backend finishes in another.
#include <cerrno>

#include "tests/conformance/fixture.h"

extern "C" {
#include "tests/wrappers/forge.h"
}

namespace {

class Order : public Conformance {};

INSTANTIATE_TEST_SUITE_P(Core, Order, testing::Values(Variant{"tcp", {}}),
                         testing::PrintToStringParamName());

TEST_P(Order, NoPayloadIsDeliveredAfterOneThatFailed) {
    constexpr size_t offers = 3;
    forge_overtaken_payload(b->conn, offers);
    Until([&] { return b->events[XP_EVENT_OFFER] == offers; });
    xp_disconnect(b->conn, XP_ABORT);
    Until([&] { return b->closed; });
    EXPECT_EQ(b->status, -ECONNABORTED);
    EXPECT_EQ(b->failed, offers);
    EXPECT_EQ(b->inbox.count, 0U);
}

}  // namespace
