// Clients of a tcp listener that are not this version of xport.
#include <gtest/gtest.h>
#include <sys/resource.h>

extern "C" {
#include "core/address.h"
#include "tests/wrappers/end.h"
}

namespace {

class Strangers : public testing::Test {
protected:
    void SetUp() override {
        rig_init(&bench, RIG_ARM);
    }

    void TearDown() override {
        for (const int fd : sockets) close(fd);
        rig_destroy(&bench);
    }

    void Start(const char *spec) {
        server = rig_open(&bench, spec);
        client = rig_open(&bench, "tcp");
        ASSERT_EQ(xp_listen(server->ctx, "127.0.0.1:0", server->address, XP_ADDRESS_MAX), 0);
    }

    int Call(const std::string &words) {
        xp_address address;
        xp_address_parse(server->address, &address, nullptr);
        const int fd = sockets.emplace_back(socket(AF_INET, SOCK_STREAM, 0));
        EXPECT_EQ(connect(fd, &address.any, xp_address_size(&address)), 0);
        EXPECT_EQ(write(fd, words.data(), words.size()), words.size());
        return fd;
    }

    // All that the server says before it hangs up.
    std::string Answer(int fd) {
        std::string answer;
        char byte = 0;
        for (int polls = 0; polls < 3000; polls++) {
            const ssize_t got = recv(fd, &byte, 1, MSG_DONTWAIT);
            if (got == 0 || (got < 0 && errno != EAGAIN)) return answer;
            if (got > 0) answer += byte;
            if (got < 0) rig_poll(server, 10);
        }
        return "never hung up";
    }

    void ExpectConnects(rig_end *end) {
        const auto over = [](void *arg) {
            return static_cast<rig_end *>(arg)->connected || static_cast<rig_end *>(arg)->closed;
        };
        EXPECT_TRUE(rig_run(&bench, over, end, 30000) && end->connected)
            << bench.fault << end->cause;
    }

    rig bench{};
    rig_node *server = nullptr;
    rig_node *client = nullptr;
    std::vector<int> sockets;
};

TEST_F(Strangers, TextIsHungUpOnAndNeverSeenByTheApplication) {
    Start("tcp");
    EXPECT_EQ(Answer(Call("GET / HTTP/1.0\r\n\r\n")), "");
    EXPECT_EQ(server->ends, nullptr);
    ExpectConnects(end_connect(client, server->address));
}

TEST_F(Strangers, AnotherVersionIsToldOurs) {
    Start("tcp");
    const std::string answer = Answer(Call(std::string("\5\10\0\0\0\0\0\0xprt\x63\0\0\0", 16)));
    EXPECT_EQ(answer.substr(8, 8), std::string("xprt\1\0\0\0", 8));
    EXPECT_EQ(server->ends, nullptr);
    ExpectConnects(end_connect(client, server->address));
}

TEST_F(Strangers, ASilentOneIsDroppedAtTheTimeout) {
    Start("tcp:timeout=50ms");
    EXPECT_EQ(Answer(Call("")), "");
}

TEST_F(Strangers, SilentOnesCannotHoldEveryDescriptor) {
    Start("tcp:timeout=1h");
    for (int i = 0; i < 12; i++) Call("");
    rig_end *honest = end_connect(client, server->address);
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit tight = {static_cast<rlim_t>(sockets.back() + 8), usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &tight);
    ExpectConnects(honest);
    setrlimit(RLIMIT_NOFILE, &usual);
}

}  // namespace
