// The conformance suite relies only on what core/xport.h promises. The environment aims it:
//   XPORT_TEST_SPECS    specs, with spaces between them (tcp)
//   XPORT_TEST_ADDRESS  a local HOST or [IPV6] ($XPORT_LAB_ADDRESS, else 127.0.0.1)
// Tests are named Every/SUITE.TEST/SPEC_WAIT. The suite Heavy moves the most data.
#ifndef XPORT_TESTS_CONFORMANCE_FIXTURE_H
#define XPORT_TESTS_CONFORMANCE_FIXTURE_H

#include <gtest/gtest.h>

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "tests/conformance/settings.h"

extern "C" {
#include "tests/wrappers/end.h"
}

constexpr size_t KiB = 1024;
constexpr size_t MiB = 1024 * KiB;

struct Variant {
    std::string spec;
    rig_wait wait;
};

void PrintTo(const Variant &variant, std::ostream *out);
std::vector<Variant> Variants();

#define INSTANTIATE_CONFORMANCE(Suite)                                    \
    INSTANTIATE_TEST_SUITE_P(Every, Suite, testing::ValuesIn(Variants()), \
                             testing::PrintToStringParamName())

// A client node and a server node, joined by one connection whose ends are `a` and `b`.
// A step that cannot be completed throws, which fails the test with the state of every end.
class Conformance : public testing::TestWithParam<Variant> {
protected:
    struct Pair {
        rig_end *a;
        rig_end *b;
    };

    void SetUp() override;
    void TearDown() override;

    // `key`=`value` replaces that setting of the spec under test.
    rig_node *Open(const std::string &key = "", const std::string &value = "");
    rig_node *Listen(rig_node *node);
    Pair Connect(rig_node *from, rig_node *to);
    void OnEvent(rig_end *end, std::function<void(const xp_event &)> hook);

    void Until(std::function<bool()> done);
    // Until no event has come for a moment: for what must not happen.
    void Settle();
    // Until all that `from` was given has been sent, and has reached `to` whole and in order.
    void Deliver(const rig_end *from, const rig_end *to);
    static void ExpectSame(const rig_end *from, const rig_end *to);

    // Small and large sizes that alternate, so that neighbours take different protocols.
    void SendMix(rig_end *from, size_t count, unsigned flags = 0) const;
    size_t Large() const;
    static std::string Host();

    rig bench{};
    rig_node *client = nullptr;
    rig_node *server = nullptr;
    rig_end *a = nullptr;
    rig_end *b = nullptr;
    size_t eager_max = 0;

private:
    [[noreturn]] void GiveUp(const std::string &reason) const;

    std::list<std::function<void(const xp_event &)>> hooks;
};

#endif
