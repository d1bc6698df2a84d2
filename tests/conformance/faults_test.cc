// Peers in processes of their own that are killed, stopped or only slow. The rig itself checks that
// each operation ends exactly once, and that CLOSED comes last.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>

#include "tests/conformance/fixture.h"

namespace {

// Runs peer.c, which is built beside this program.
class Process {
public:
    explicit Process(std::vector<std::string> words) {
        const auto path = std::filesystem::canonical("/proc/self/exe").replace_filename("peer");
        std::vector<char *> argv = {const_cast<char *>(path.c_str())};
        for (std::string &word : words) argv.push_back(word.data());
        argv.push_back(nullptr);
        std::array<int, 2> channel{};
        if (pipe2(channel.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, channel[1], STDOUT_FILENO);
        const int error = posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        close(channel[1]);
        std::array<char, XP_ADDRESS_MAX + 1> line{};
        const ssize_t len = read(channel[0], line.data(), line.size());
        close(channel[0]);
        if (error != 0 || len <= 0) throw std::runtime_error("the peer did not start");
        address.assign(line.data(), len - 1);
    }
    Process(const Process &) = delete;
    Process &operator=(const Process &) = delete;

    ~Process() {
        kill(pid, SIGKILL);
        waitpid(pid, nullptr, 0);
    }

    // Its exit status, or the signal that killed or stopped it.
    int Fate() const {
        siginfo_t info{};
        waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT);
        return info.si_status;
    }

    std::string address;

private:
    pid_t pid = 0;
};

class Faults : public Conformance {
protected:
    // Emulated guests need longer to connect.
    static int TimeoutMs() {
        return getenv("XPORT_LAB_ADDRESS") != nullptr ? 3000 : 1500;
    }

    static std::string Timeout() {
        return std::to_string(TimeoutMs()) + "ms";
    }

    void Spawn(const std::string &role, int number, const std::string &timeout) {
        const std::string &spec = GetParam().spec;
        const char *joint = spec.find(':') == std::string::npos ? ":" : ",";
        peers.emplace_back(std::vector<std::string>{spec + joint + "timeout=" + timeout,
                                                    Host() + ":0", role, std::to_string(number)});
    }

    std::vector<rig_end *> ConnectAll(rig_node *node) {
        std::vector<rig_end *> ends;
        for (const Process &peer : peers) ends.push_back(end_connect(node, peer.address.c_str()));
        return ends;
    }

    // More than the wire and the peer's library can hold between them.
    void Overfill(rig_end *end) const {
        for (int i = 0; i < (a->info.wire == XP_WIRE_TCP ? 4000 : 400); i++) {
            end_send(end, std::min(eager_max, 8 * KiB), 0);
        }
    }

    void OfferMuch(rig_end *end) const {
        for (int i = 0; i < 4; i++) end_send(end, a->info.wire == XP_WIRE_TCP ? 4 * MiB : MiB, 0);
    }

    void DrainOnceSent(rig_end *end) {
        OnEvent(end, [end](const xp_event & /*event*/) {
            if (!end->closed && end->posted == end->outbox.count) xp_disconnect(end->conn, 0);
        });
    }

    void UntilClosed(const std::vector<rig_end *> &ends) {
        Until([&] {
            return std::all_of(ends.begin(), ends.end(), [](auto *end) { return end->closed; });
        });
    }

    // As a server does for back-pressure: it reads nothing until all that it sends has left.
    void PauseUntilSent(rig_end *end) {
        OnEvent(end, [end](const xp_event &event) {
            if (event.type == XP_EVENT_CONNECTED) end_pause(end, true);
            if (event.type != XP_EVENT_SENT || event.status != 0) return;
            if (end->events[XP_EVENT_SENT] < end->outbox.count) return;
            end_pause(end, false);
            xp_disconnect(end->conn, 0);
        });
    }

    // Five peers take `signal`: in set-up, in mid-stream, in mid-rendezvous, in teardown, and while
    // we do not read them.
    std::vector<rig_end *> Strike(int signal, const std::string &timeout) {
        for (const char *role : {"request", "message", "offer", "message", "message"}) {
            Spawn(role, signal, "10min");
        }
        rig_node *node = Open("timeout", timeout);
        const Pair bystander = Connect(node, server);
        std::vector<rig_end *> ends = ConnectAll(node);
        Overfill(ends[1]);
        end_send(ends[2], 8, 0);  // asks for an offer, so that transfers cross
        OnEvent(ends[2], [this, end = ends[2]](const xp_event &event) {
            if (event.type == XP_EVENT_OFFER) OfferMuch(end);
        });
        end_send(ends[3], 8, 0);
        DrainOnceSent(ends[3]);
        end_send(ends[4], 8, 0);
        OfferMuch(ends[4]);
        PauseUntilSent(ends[4]);
        SendMix(bystander.a, 11);
        UntilClosed(ends);

        for (const Process &peer : peers) EXPECT_EQ(peer.Fate(), signal);
        for (const rig_end *end : ends) {
            EXPECT_EQ(end->connected, end != ends[0]) << end->cause;
            EXPECT_EQ(end->events[XP_EVENT_SENT], end->posted);
        }
        EXPECT_GT(ends[2]->failed, 0U);
        SendMix(bystander.a, 11);
        SendMix(bystander.b, 11);
        Deliver(bystander.a, bystander.b);
        Deliver(bystander.b, bystander.a);
        return ends;
    }

    std::list<Process> peers;
};

// These mostly wait, so they run in the one mode that also proves each wake-up.
std::vector<Variant> Armed() {
    std::vector<Variant> armed;
    for (const Variant &variant : Variants()) {
        if (variant.wait == RIG_ARM) armed.push_back(variant);
    }
    return armed;
}

INSTANTIATE_TEST_SUITE_P(Every, Faults, testing::ValuesIn(Armed()),
                         testing::PrintToStringParamName());

TEST_P(Faults, KilledPeersAreNoticedWithoutATimeout) {
    for (const rig_end *end : Strike(SIGKILL, "10min")) {
        EXPECT_EQ(end->status, end->connected ? -ECONNRESET : -ECONNREFUSED) << end->cause;
    }
}

TEST_P(Faults, StoppedPeersTimeOut) {
    for (const rig_end *end : Strike(SIGSTOP, Timeout())) {
        EXPECT_EQ(end->status, -ETIMEDOUT) << end->cause;
    }
}

TEST_P(Faults, SlowPeersAreNotTakenForDead) {
    for (const char *role : {"dawdle", "hold", "hold", "nap", "nap"})
        Spawn(role, 3 * TimeoutMs(), Timeout());
    rig_node *node = Open("timeout", Timeout());
    Connect(node, server);  // so that the peers need not wait for a worker to start
    const std::vector<rig_end *> ends = ConnectAll(node);
    Overfill(ends[0]);
    OfferMuch(ends[1]);
    OfferMuch(ends[2]);
    Overfill(ends[3]);
    OfferMuch(ends[4]);
    for (rig_end *end : ends) DrainOnceSent(end);
    PauseUntilSent(ends[2]);
    UntilClosed(ends);
    for (const rig_end *end : ends) {
        EXPECT_EQ(end->status, 0) << end->cause;
        EXPECT_EQ(end->events[XP_EVENT_SENT], end->outbox.count);
    }
    for (const Process &peer : peers) EXPECT_EQ(peer.Fate(), 0);
}

}  // namespace
