// Ending connections. The wrappers check that each operation ends exactly once, before CLOSED.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/conformance/fixture.h"

namespace {

// More than any wire will buffer.
constexpr size_t kStuck = 16 * MiB;

class Disconnect : public Conformance {
protected:
    void ExpectDrained() {
        Until([&] { return a->closed && b->closed; });
        EXPECT_EQ(a->status, 0) << a->cause;
        EXPECT_EQ(b->status, 0) << b->cause;
        ExpectSame(a, b);
        ExpectSame(b, a);
    }

    // What did arrive is a true prefix, and both contexts still work.
    void ExpectAborted(const rig_end *victim) {
        Until([&] { return a->closed && b->closed; });
        EXPECT_LT(victim->status, 0);
        ExpectSame(a, b);
        ExpectSame(b, a);
        const Pair next = Connect(client, server);
        SendMix(next.a, 11);
        Deliver(next.a, next.b);
    }

    void LeaveAnOfferStanding() {
        b->hold_offers = true;
        end_send(a, kStuck, 0);
        Until([&] { return b->offered; });
    }
};

INSTANTIATE_CONFORMANCE(Disconnect);

TEST_P(Disconnect, DrainDeliversBothWays) {
    SendMix(a, 11, XP_MORE);
    SendMix(b, 11);
    xp_disconnect(a->conn, 0);
    ExpectDrained();
    EXPECT_GT(a->inbox.count, 0U);
    EXPECT_GT(b->inbox.count, 0U);
}

TEST_P(Disconnect, BothDrainAtOnce) {
    for (rig_end *end : {a, b}) {
        SendMix(end, 11);
        xp_disconnect(end->conn, 0);
    }
    ExpectDrained();
}

TEST_P(Disconnect, DrainFromTheServersHandler) {
    OnEvent(b, [&](const xp_event &event) {
        if (event.type == XP_EVENT_OFFER && b->events[XP_EVENT_OFFER] == 1) {
            xp_disconnect(b->conn, 0);
        }
    });
    SendMix(a, 44);
    ExpectDrained();
}

TEST_P(Disconnect, DrainWaitsForAPausedReceiver) {
    end_pause(b, true);
    SendMix(a, 11);
    xp_disconnect(a->conn, 0);
    Settle();
    ASSERT_FALSE(a->closed || b->closed);
    end_pause(b, false);
    ExpectDrained();
}

TEST_P(Disconnect, AbortEndsAnUnansweredSend) {
    LeaveAnOfferStanding();
    xp_disconnect(a->conn, XP_ABORT);
    ExpectAborted(b);
    EXPECT_EQ(a->failed, 1U);
}

TEST_P(Disconnect, ReceiverAbortsInsteadOfAnswering) {
    LeaveAnOfferStanding();
    xp_disconnect(b->conn, XP_ABORT);
    ExpectAborted(a);
    EXPECT_EQ(a->failed, 1U);
}

TEST_P(Disconnect, AbortInMidTransfer) {
    a->registered = b->registered = true;
    OnEvent(b, [&](const xp_event &event) {
        if (event.type == XP_EVENT_OFFER) xp_disconnect(b->conn, XP_ABORT);
    });
    end_send(a, 2 * MiB, 0);
    SendMix(a, 11);
    SendMix(b, 11);
    ExpectAborted(a);
}

// The rig frees the buffer with its event, so a sanitizer sees any later write.
TEST_P(Disconnect, AnAbortedReceiveIsLeftAlone) {
    for (int polls = 0; polls < 6; polls++) {
        const Pair pair = Connect(polls % 2 == 0 ? server : client, server);
        pair.b->hold_offers = true;
        end_send(pair.a, MiB, 0);
        Until([&] { return pair.b->offered; });
        end_answer(pair.b);
        for (int i = 0; i < polls / 2; i++) {
            rig_poll(server, 0);
            rig_poll(client, 0);
        }
        xp_disconnect(pair.b->conn, XP_ABORT);
        Until([&] { return pair.a->closed && pair.b->closed; });
        EXPECT_EQ(pair.a->status, -ECONNRESET) << pair.a->cause;
        ExpectSame(pair.a, pair.b);
    }
    SendMix(a, 11);
    Deliver(a, b);
}

TEST_P(Disconnect, AbortOvertakesAStuckDrain) {
    end_pause(b, true);
    SendMix(a, 4);
    xp_disconnect(a->conn, 0);
    Settle();
    xp_disconnect(a->conn, XP_ABORT);
    Until([&] { return a->closed; });
    if (!b->closed) end_pause(b, false);
    Until([&] { return b->closed; });
    EXPECT_LT(a->status, 0);
    ExpectSame(a, b);
}

TEST_P(Disconnect, APausedEndHearsOfAnAbort) {
    end_pause(b, true);
    end_send(a, MiB, 0);
    Settle();
    xp_disconnect(a->conn, XP_ABORT);
    ExpectAborted(b);
}

TEST_P(Disconnect, AForkedChildHoldsNothingOpen) {
    const Pair other = Connect(client, server);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;) pause();
    }
    ASSERT_GT(child, 0);
    xp_disconnect(a->conn, 0);
    xp_disconnect(other.a->conn, XP_ABORT);
    EXPECT_NO_THROW(Until([&] { return a->closed && b->closed && other.b->closed; }));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
}

// The server learns that one peer has left only as it relays another's message to it.
TEST_P(Disconnect, AHandlerSendsToAPeerThatHasJustLeft) {
    const Pair leaver = Connect(Open(), server);
    OnEvent(b, [&](const xp_event &event) {
        for (int i = 0; i < 3 && event.type == XP_EVENT_MESSAGE; i++) end_send(leaver.b, 100, 0);
    });
    server->stopped = true;
    end_send(a, 100, 0);
    Settle();
    end_send(leaver.a, 100, 0);
    xp_disconnect(leaver.a->conn, XP_ABORT);
    Until([&] { return leaver.a->closed; });
    server->stopped = false;
    Until([&] { return leaver.b->closed; });
    Deliver(a, b);
}

TEST_P(Disconnect, PeerClosesItsContext) {
    LeaveAnOfferStanding();
    rig_close(server);
    Until([&] { return a->closed; });
    EXPECT_LT(a->status, 0);
    EXPECT_EQ(a->failed, 1U);
}

}  // namespace
