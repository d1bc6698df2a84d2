// A context with nothing to do sleeps, and wakes for each kind of work.
#include <poll.h>

#include <chrono>

#include "tests/conformance/fixture.h"

namespace {

using Waiting = Conformance;
INSTANTIATE_CONFORMANCE(Waiting);

// One message is in flight at a time, and its receiver is asleep when it is sent.
TEST_P(Waiting, EachMessageWakesItsReceiver) {
    constexpr size_t kRounds = 24;
    const std::vector<size_t> sizes = {8, 0, eager_max, 8, eager_max + 1, Large()};
    for (rig_end *end : {a, b}) {
        OnEvent(end, [&, end](const xp_event &event) {
            if (event.type != XP_EVENT_MESSAGE && event.type != XP_EVENT_RECEIVED) return;
            if (end->outbox.count == kRounds) return;
            rig_dawdle(&bench);
            end_send(end, sizes[end->outbox.count % sizes.size()], 0);
        });
    }
    end_send(a, 8, 0);
    Until([&] { return a->inbox.count == kRounds; });
    Deliver(a, b);
    Deliver(b, a);
}

TEST_P(Waiting, AnIdleContextCanSleep) {
    SendMix(a, 11);
    Deliver(a, b);
    for (const rig_node *node : {client, server}) {
        bool slept = false;
        for (int tries = 0; tries < 50 && !slept; tries++) {
            Settle();
            pollfd wanted = {xp_arm(node->ctx), POLLIN, 0};
            slept = wanted.fd >= 0 && poll(&wanted, 1, 5) == 0;
        }
        EXPECT_TRUE(slept);
    }
}

TEST_P(Waiting, PollWaitsOutItsTimeout) {
    Settle();
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(rig_poll(server, 20), 0);
    EXPECT_TRUE(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(19));
}

}  // namespace
