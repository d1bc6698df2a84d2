// A receiver that takes nothing stops its sender, loses nothing, and holds up no other peer.
#include "tests/conformance/fixture.h"

namespace {

class Stall : public Conformance {
protected:
    // Sends until -EAGAIN lasts, which it must before the library has swallowed much memory.
    void Flood() {
        const size_t len = std::min(eager_max, 8 * KiB);
        while (!a->blocked) {
            while (!a->blocked) {
                ASSERT_LT(a->posted * (len + 8), 128 * MiB) << "no back-pressure";
                ASSERT_EQ(a->posted, a->outbox.count) << bench.fault << a->cause;
                end_send(a, len, 0);
            }
            Settle();
        }
    }

    void ExpectServed(const Pair &other) {
        SendMix(other.a, 22);
        SendMix(other.b, 22);
        Deliver(other.a, other.b);
        Deliver(other.b, other.a);
    }

    void ExpectRecovery() {
        Deliver(a, b);
        EXPECT_GT(a->events[XP_EVENT_WRITABLE], 0U);
    }
};

INSTANTIATE_CONFORMANCE(Stall);

TEST_P(Stall, ReceiverDoesNotPoll) {
    const Pair other = Connect(client, Listen(Open()));
    server->stopped = true;
    ASSERT_NO_FATAL_FAILURE(Flood());
    ExpectServed(other);
    server->stopped = false;
    ExpectRecovery();
}

TEST_P(Stall, OfferGoesUnanswered) {
    const Pair other = Connect(client, server);
    b->hold_offers = true;
    end_send(a, Large(), 0);
    Until([&] { return b->offered; });
    ASSERT_NO_FATAL_FAILURE(Flood());
    ExpectServed(other);
    EXPECT_EQ(b->inbox.count, 0U);
    end_answer(b);
    ExpectRecovery();
}

TEST_P(Stall, ReceiverPauses) {
    const Pair other = Connect(client, server);
    end_pause(b, true);
    SendMix(a, 2);
    ASSERT_NO_FATAL_FAILURE(Flood());
    ExpectServed(other);
    end_pause(b, false);
    ExpectRecovery();
}

TEST_P(Stall, PauseInTheHandlerSplitsABatch) {
    OnEvent(b, [&](const xp_event &event) {
        if (event.type == XP_EVENT_MESSAGE || event.type == XP_EVENT_OFFER) end_pause(b, true);
    });
    for (size_t len = 0; len < 10; len++) end_send(a, len, XP_MORE);
    SendMix(a, 6, XP_MORE);
    for (size_t i = 0; i < a->outbox.count; i++) {
        Until([&] { return b->paused; });
        end_pause(b, false);
    }
    Deliver(a, b);
}

TEST_P(Stall, AnEndThatIsPausedFromTheStartConnects) {
    rig_end *early = end_connect(client, server->address);
    end_pause(early, true);
    Until([&] { return early->connected; });
    rig_end *far = server->ends;
    SendMix(far, 3);
    Settle();
    EXPECT_EQ(early->inbox.count, 0U);
    end_pause(early, false);
    Deliver(far, early);
}

TEST_P(Stall, ASendThatASentHandlerHadRefusedBecomesWritable) {
    const Pair pair = Connect(Open("offers", "1"), server);
    OnEvent(pair.a, [&](const xp_event &event) {
        if (event.type == XP_EVENT_SENT && event.len == 1) end_send(pair.a, Large(), 0);
    });
    end_send(pair.a, 1, 0);
    end_send(pair.a, Large(), 0);
    Until([&] { return pair.b->inbox.count == 3; });
    ExpectSame(pair.a, pair.b);
}

TEST_P(Stall, AnotherPeersHandlerResumesAConnection) {
    const Pair narrow = Connect(Open("credits", "1"), server);
    OnEvent(b, [&](const xp_event & /*event*/) {
        end_pause(b, true);
        end_pause(narrow.b, false);
    });
    OnEvent(narrow.b, [&](const xp_event & /*event*/) { end_pause(narrow.b, true); });
    for (size_t len = 0; len < 12; len++) end_send(narrow.a, len, len % 4 == 3 ? 0 : XP_MORE);
    end_pause(b, true);
    for (size_t len = 0; len < 12; len++) end_send(a, len, XP_MORE);
    for (size_t i = 1; i <= 12; i++) {
        Until([&] { return narrow.b->closed || narrow.b->inbox.count == i; });
        ASSERT_FALSE(narrow.b->closed) << narrow.b->cause;
        end_pause(b, false);
    }
    ExpectSame(narrow.a, narrow.b);
}

TEST_P(Stall, AHandlerAnswersAndSendsForAnotherPeer) {
    const Pair other = Connect(Open(), server);
    other.b->hold_offers = true;
    end_send(other.a, MiB, 0);
    Until([&] { return other.b->offered; });
    OnEvent(b, [&](const xp_event & /*event*/) {
        end_answer(other.b);
        SendMix(other.b, 11);
    });
    end_send(a, 1, 0);
    Deliver(other.a, other.b);
    Deliver(other.b, other.a);
}

TEST_P(Stall, PausedEndStillSends) {
    end_pause(b, true);
    SendMix(a, 3);
    Settle();
    SendMix(b, 1);
    Until([&] { return a->inbox.count == 1; });
    end_pause(b, false);
    Deliver(a, b);
    Deliver(b, a);
}

}  // namespace
