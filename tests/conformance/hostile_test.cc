// No length or sequence number from a peer is trusted, and a bad one costs only its connection.
#include "tests/conformance/fixture.h"

extern "C" {
#include "tests/wrappers/forge.h"
}

namespace {

class Hostile : public Conformance {};

INSTANTIATE_CONFORMANCE(Hostile);

TEST_P(Hostile, ABadUnitEndsOnlyItsConnection) {
    struct Forgery {
        uint32_t kind;
        uint16_t ahead;
        std::string body;
    };
    const std::vector<Forgery> forgeries = {
        {0, 0, ""},
        {200, 0, ""},
        {XP_UNIT_MESSAGE, 30000, "beyond its credits"},
        {XP_UNIT_MESSAGE, 65535, "a number already used"},
        {XP_UNIT_PACK, 0, "ab"},
        {XP_UNIT_PACK, 0, std::string("\x09\0\0\0short", 9)},
        {XP_UNIT_OFFER, 0, std::string(8, '\xff')},
        {XP_UNIT_HELLO, 0, "again"},
        {XP_UNIT_BYE, 0, ""},
        {XP_UNIT_BACKEND, 0, std::string(20, '\x03')},
        {XP_UNIT_BACKEND + 3, 0, std::string(16, '\x01')},
    };
    for (const Forgery &unit : forgeries) {
        const Pair bad = Connect(client, server);
        ASSERT_GE(
            forge_unit(bad.a->conn, unit.kind, unit.ahead, unit.body.data(), unit.body.size()), 0);
        Until([&] { return bad.b->closed; });
        EXPECT_EQ(bad.b->status, -EPROTO) << unit.kind << " " << bad.b->cause;
        EXPECT_EQ(bad.b->inbox.count, 0U);
    }
    SendMix(a, 11);
    Deliver(a, b);
}

}  // namespace
