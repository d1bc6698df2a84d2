// Random use of several connections at once. The reference queue of each direction is its sender's
// outbox: what arrives must be a prefix of it, and all of it unless an end aborted.
// --gtest_random_seed=N picks another sequence of steps.
#include <array>
#include <random>

#include "tests/conformance/fixture.h"

namespace {

class Model : public Conformance {
protected:
    enum class Fate { kOpen, kDraining, kAborted };

    struct Link {
        Pair ends;
        Fate fate;
    };

    void SetUp() override {
        Conformance::SetUp();
        dice.seed(3 * GTEST_FLAG_GET(random_seed) + GetParam().wait);
        nodes = {client, Listen(Open()), server};
        links.push_back({{a, b}, Fate::kOpen});
    }

    size_t Below(size_t bound) {
        return dice() % bound;
    }

    void Join() {
        for (rig_node *node : nodes) node->stopped = false;
        const size_t to = 1 + Below(2);
        links.push_back({Connect(nodes.at(Below(to + 1)), nodes.at(to)), Fate::kOpen});
    }

    void Send(rig_end *end) {
        const std::array<size_t, 8> least = {0, 0, 0, 0, 200, eager_max - 2, eager_max, Large()};
        const std::array<size_t, 8> spread = {1, 64, 64, 300, eager_max, 5, 2 * eager_max, 100};
        const bool flood = Below(16) == 0;
        end->registered = Below(2) == 0 && !flood;
        for (size_t left = flood ? 100 : 1 + Below(4); left > 0; left--) {
            const size_t kind = Below(flood ? 5 : least.size());
            const size_t len = least.at(kind) + Below(spread.at(kind));
            const unsigned more = Below(2) == 0 ? XP_MORE : 0;
            end_send(end, len, more | (len <= eager_max && Below(3) == 0 ? XP_COPY : 0));
        }
    }

    // Stops after a few events, so that the next step finds work half done.
    void Advance() {
        std::pair<const rig *, uint64_t> goal = {&bench, bench.events + 1 + Below(40)};
        const auto reached = [](void *arg) {
            const auto *wanted = static_cast<decltype(goal) *>(arg);
            return wanted->first->events >= wanted->second;
        };
        rig_run(&bench, reached, &goal, 1);
    }

    void Step() {
        Link &link = links.at(Below(links.size()));
        rig_end *end = Below(2) == 0 ? link.ends.a : link.ends.b;
        const size_t roll = Below(100);
        if (roll < 25 || end->closed) {
            Advance();
        } else if (roll < 70) {
            Send(end);
        } else if (roll < 76) {
            end->hold_offers = !end->hold_offers;
        } else if (roll < 84) {
            if (end->offered) end_answer(end);
        } else if (roll < 90) {
            end_pause(end, !end->paused);
        } else if (roll < 95) {
            end->node->stopped = !end->node->stopped;
        } else if (roll < 96) {
            Join();
        } else if (roll < 98) {
            Drain(link, end);
        } else {
            link.fate = Fate::kAborted;
            xp_disconnect(end->conn, XP_ABORT);
        }
    }

    static void Drain(Link &link, rig_end *end) {
        if (link.fate == Fate::kOpen) link.fate = Fate::kDraining;
        xp_disconnect(end->conn, 0);
    }

    static void Release(rig_end *end) {
        end->node->stopped = end->hold_offers = false;
        if (end->closed) return;
        if (end->paused) end_pause(end, false);
        if (end->offered) end_answer(end);
    }

    static void Compare(const rig_end *from, const rig_end *to, Fate fate) {
        ASSERT_LE(to->inbox.count, from->posted);
        ExpectSame(from, to);
        if (from->status == 0) {
            EXPECT_EQ(to->inbox.count, from->posted);
        }
        if (fate != Fate::kAborted) {
            EXPECT_EQ(from->status, 0) << from->cause;
        }
    }

    // Lifts every obstacle, compares each direction with its queue, and forgets closed links.
    void Audit() {
        for (rig_node *node : nodes) node->stopped = false;
        for (const Link &link : links) {
            Release(link.ends.a);
            Release(link.ends.b);
        }
        std::vector<Link> open;
        for (const Link &link : links) {
            if (link.fate == Fate::kOpen) {
                Deliver(link.ends.a, link.ends.b);
                Deliver(link.ends.b, link.ends.a);
                open.push_back(link);
            } else {
                Until([&] { return link.ends.a->closed && link.ends.b->closed; });
                Compare(link.ends.a, link.ends.b, link.fate);
                Compare(link.ends.b, link.ends.a, link.fate);
            }
        }
        links = open;
    }

    std::mt19937_64 dice{0};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the steps must repeat
    std::array<rig_node *, 3> nodes{};
    std::vector<Link> links;
};

TEST_P(Model, RandomUseMatchesAReferenceQueue) {
    for (int round = 0; round < 5 && !HasFailure(); round++) {
        while (links.size() < 3) Join();
        for (int step = 0; step < 80; step++) Step();
        Audit();
    }
    for (Link &link : links) Drain(link, link.ends.a);
    Audit();
}

INSTANTIATE_CONFORMANCE(Model);

}  // namespace
