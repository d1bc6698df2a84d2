// Which worker a peer in shared memory gets, and what its death can reach.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/ucx/fixture.h"

namespace {

constexpr size_t kLarge = 1 << 20;

// A process that connects, and dies inside UCX between taking a queue slot and filling it: its
// message lies in memory that cannot be read. It is forked before this process has UCX's thread.
class Saboteur {
public:
    explicit Saboteur(const std::string &spec) {
        int ends[2];
        if (pipe(ends) != 0) throw std::runtime_error("no pipe");
        pid = fork();
        close(ends[pid == 0 ? 1 : 0]);
        if (pid == 0) Run(spec, ends[0]);
        orders = ends[1];
    }
    Saboteur(const Saboteur &) = delete;
    Saboteur &operator=(const Saboteur &) = delete;
    ~Saboteur() {
        close(orders);
    }

    void Strike(Ucx &ucx, rig_node *server) const {
        const rig_end *before = server->ends;
        ASSERT_EQ(write(orders, server->address, XP_ADDRESS_MAX), XP_ADDRESS_MAX);
        ucx.Until([=] { return server->ends != before && server->ends->closed; });
        int status = 0;
        ASSERT_EQ(waitpid(pid, &status, 0), pid);
        ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV) << status;
    }

private:
    [[noreturn]] static void Run(const std::string &spec, int orders) {
        char address[XP_ADDRESS_MAX];
        xp_ctx *ctx = nullptr;
        alarm(60);
        if (read(orders, address, sizeof address) != sizeof address ||
            xp_open(spec.c_str(), &ctx, nullptr) != 0 ||
            xp_connect(ctx, address, nullptr, nullptr) != 0)
            _exit(1);
        const auto send = [](void *, const xp_event *event) {
            constexpr size_t kSmall = 32;
            if (event->type != XP_EVENT_CONNECTED) _exit(1);
            prctl(PR_SET_DUMPABLE, 0);
            (void)std::signal(SIGSEGV, SIG_DFL);
            void *hole = mmap(nullptr, kSmall, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            (void)xp_send(event->conn, hole, kSmall, nullptr, 0, nullptr);
        };
        xp_poll(ctx, send, nullptr, -1);
        _exit(1);
    }

    pid_t pid;
    int orders;
};

class SharedMemory : public testing::Test, public Ucx {
protected:
    const std::string spec = "ucx:timeout=10min,tls=sm";
};

TEST_F(SharedMemory, APeerThatDiesInMidWriteBlocksNoOther) {
    const Saboteur saboteur(spec);
    rig_node *server = Listen(spec);
    const Pair earlier = Connect(Open(spec), server);
    saboteur.Strike(*this, server);
    Deliver(earlier, kLarge);
    Deliver(Connect(Open(spec), server), kLarge);
}

TEST_F(SharedMemory, ASharedWorkerThatIsBlockedGetsNoNewPeer) {
    const Saboteur saboteur(spec);
    rig_node *server = Listen(spec + ",shm_workers=1");
    rig_node *client = Open(spec);
    const Pair blocked = Connect(client, server);
    saboteur.Strike(*this, server);
    end_send(blocked.a, 8, 0);
    Deliver(Connect(client, server), kLarge);
    EXPECT_EQ(blocked.b->inbox.count, 0U) << "the death blocked nothing, so these tests are void";
}

TEST_F(SharedMemory, PeersPastTheLimitShareWorkers) {
    rig_node *server = Listen(spec + ",shm_workers=2");
    std::vector<Pair> pairs;
    std::vector<size_t> costs;
    for (int i = 0; i < 4; i++) {
        rig_node *client = Open(spec);
        const size_t before = OpenDescriptors().size();
        pairs.push_back(Connect(client, server));
        costs.push_back(OpenDescriptors().size() - before);
    }
    EXPECT_LT(costs[2], costs[1]);
    EXPECT_EQ(costs[3], costs[2]);
    for (const Pair &pair : pairs) Deliver(pair, kLarge);
}

}  // namespace
