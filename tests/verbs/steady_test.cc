// The steady state allocates nothing. This program counts every allocation in the process.
#include <gtest/gtest.h>

#include <vector>

#include "core/xport.h"

namespace {

size_t allocations;

// An echo between two contexts, with every buffer made beforehand.
class Steady : public testing::TestWithParam<const char *> {
protected:
    struct End {
        xp_ctx *ctx = nullptr;
        xp_conn *conn = nullptr;
        xp_mr *mr = nullptr;
        std::vector<uint8_t> buffer = std::vector<uint8_t>(200000);
        size_t received = 0;
        size_t unsent = 0;
    };

    static void Handle(void *arg, const xp_event *event) {
        End *end = static_cast<End *>(arg);
        if (event->type == XP_EVENT_REQUEST) xp_accept(event->conn, nullptr);
        if (event->type == XP_EVENT_CONNECTED) end->conn = event->conn;
        if (event->type == XP_EVENT_OFFER) {
            xp_recv(event->conn, event->offer, &end->buffer[100000], event->len, end->mr, nullptr);
        }
        end->received += event->type == XP_EVENT_MESSAGE || event->type == XP_EVENT_RECEIVED;
        end->unsent -= event->type == XP_EVENT_SENT;
    }

    template <typename Done>
    void Until(Done done) {
        const time_t deadline = time(nullptr) + 60;
        while (!done()) {
            if (time(nullptr) > deadline) throw std::runtime_error("stalled");
            for (End &end : ends) xp_poll(end.ctx, Handle, &end, 0);
        }
    }

    void Exchange(size_t len, size_t count, unsigned flags) {
        for (const int from : {0, 1}) {
            End &end = ends[from];
            const size_t wanted = ends[1 - from].received + count;
            for (size_t i = 0; i < count; i++, end.unsent++) {
                Until([&] {
                    return xp_send(end.conn, end.buffer.data(), len, end.mr, flags, nullptr) == 0;
                });
            }
            Until([&] { return ends[1 - from].received == wanted && end.unsent == 0; });
        }
    }

    void Traffic() {
        for (const size_t len : {8, 1000, 8192, 100000}) Exchange(len, 1, 0);
        Exchange(8, 20, XP_MORE);
        Exchange(3000, 8, 0);
    }

    End ends[2];
};

INSTANTIATE_TEST_SUITE_P(Lab, Steady,
                         testing::Values("verbs:windows=on",
                                         "verbs:windows=on,rndv=write,eager_rdma=off", "tcp"));

TEST_P(Steady, AllocatesNothing) {
    const char *host = getenv("XPORT_LAB_ADDRESS");
    ASSERT_NE(host, nullptr);
    char address[XP_ADDRESS_MAX];
    for (End &end : ends) {
        ASSERT_EQ(xp_open(GetParam(), &end.ctx, nullptr), 0);
        ASSERT_EQ(xp_register(end.ctx, end.buffer.data(), end.buffer.size(), &end.mr), 0);
    }
    ASSERT_EQ(xp_listen(ends[1].ctx, (std::string(host) + ":0").c_str(), address, sizeof address),
              0);
    ASSERT_EQ(xp_connect(ends[0].ctx, address, nullptr, nullptr), 0);
    Until([&] { return ends[0].conn != nullptr && ends[1].conn != nullptr; });
    for (int i = 0; i < 10; i++) Traffic();
    const size_t before = allocations;
    for (int i = 0; i < 50; i++) Traffic();
    EXPECT_EQ(allocations, before);
    EXPECT_GT(before, 0U);
    for (End &end : ends) xp_close(end.ctx);
}

}  // namespace

extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    allocations++;
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    allocations++;
    return __libc_realloc(ptr, size);
}
}
