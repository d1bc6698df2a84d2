// What loading and using UCX does to a process. Each test runs in a child that has yet to load it.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "tests/ucx/fixture.h"

namespace {

constexpr size_t kLarge = 1 << 20;

// GoogleTest prints nothing in the child, so its failures go to stderr, which must stay empty.
[[noreturn]] void RunAndExit(const std::function<void()> &test) {
    test();
    const auto *result = testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result->total_part_count(); i++) std::cerr << result->GetTestPartResult(i);
    std::exit(0);
}

void InAFreshProcess(const std::function<void()> &test) {
    EXPECT_EXIT(RunAndExit(test), testing::ExitedWithCode(0), "^$");
}

std::vector<sighandler_t> Handlers() {
    std::vector<sighandler_t> all;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action {};
        sigaction(number, nullptr, &action);
        all.push_back(action.sa_handler);
    }
    return all;
}

TEST(Process, KeepsItsSignalHandlersAndStack) {
    InAFreshProcess([] {
        static char memory[1 << 16];
        stack_t stack = {memory, 0, sizeof memory};
        ASSERT_EQ(sigaltstack(&stack, nullptr), 0);
        ASSERT_NE(signal(SIGHUP, SIG_IGN), SIG_ERR);
        ASSERT_NE(signal(SIGFPE, [](int) {}), SIG_ERR);
        const auto before = Handlers();
        Ucx ucx;
        ucx.Deliver(ucx.Connect("ucx:tls=tcp"), kLarge);
        EXPECT_EQ(Handlers(), before);
        ASSERT_EQ(sigaltstack(nullptr, &stack), 0);
        EXPECT_EQ(stack.ss_sp, memory);
    });
}

TEST(Process, HearsNothingFromUcx) {
    InAFreshProcess([] {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        setenv("UCX_NO_SUCH_SETTING", "1", 1);
        RefusalOf("ucx:tls=rc,net_devices=absent0:1");
        RefusalOf("ucx:rndv_thresh=soon");
        Ucx ucx;
        const auto pair = ucx.Connect("ucx:tls=tcp,log_level=info");
        pair.b->hold_offers = true;
        end_send(pair.a, kLarge, 0);
        ucx.Until([&] { return pair.b->offered; });
    });
}

TEST(Process, OutlivesAPeerThatIsKilledInMidStream) {
    for (const std::string spec : {"ucx:tls=tcp,timeout=10min", "ucx:tls=sm,timeout=10min"}) {
        InAFreshProcess([&] {
            int channel[2];
            char address[XP_ADDRESS_MAX];
            ASSERT_EQ(pipe(channel), 0);
            const pid_t victim = fork();
            Ucx ucx;
            if (victim == 0) {
                const rig_node *server = ucx.Listen(spec);
                ASSERT_GT(write(channel[1], server->address, sizeof address), 0);
                ucx.Until([&] { return server->ends != nullptr && server->ends->inbox.count > 0; });
                raise(SIGKILL);
            }
            close(channel[1]);
            ASSERT_GT(read(channel[0], address, sizeof address), 0);
            rig_end *end = end_connect(ucx.Open(spec), address);
            for (int i = 0; i < 100; i++) end_send(end, kLarge, 0);
            ucx.Until([&] { return end->closed; });
            waitpid(victim, nullptr, 0);
            EXPECT_EQ(end->status, -ECONNRESET) << end->cause;
            EXPECT_EQ(end->events[XP_EVENT_SENT], end->posted);
        });
    }
}

}  // namespace
