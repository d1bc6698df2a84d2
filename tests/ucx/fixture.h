#ifndef XPORT_TESTS_UCX_FIXTURE_H
#define XPORT_TESTS_UCX_FIXTURE_H

#include <gtest/gtest.h>
#include <netdb.h>
#include <sys/socket.h>

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" {
#include "tests/wrappers/end.h"
}

// Contexts in one process, polled only when the library wakes them. A step that fails throws.
class Ucx {
public:
    struct Pair {
        rig_end *a;
        rig_end *b;
    };

    Ucx() {
        rig_init(&bench, RIG_ARM);
    }
    Ucx(const Ucx &) = delete;
    Ucx &operator=(const Ucx &) = delete;
    ~Ucx() {
        rig_destroy(&bench);
    }

    rig_node *Open(const std::string &spec) {
        rig_node *node = rig_open(&bench, spec.c_str());
        if (node == nullptr) throw std::runtime_error(bench.fault);
        return node;
    }

    rig_node *Listen(const std::string &spec, const std::string &host = "127.0.0.1") {
        rig_node *node = Open(spec);
        if (xp_listen(node->ctx, (host + ":0").c_str(), node->address, sizeof node->address) != 0)
            throw std::runtime_error(xp_last_error(node->ctx)->text);
        return node;
    }

    Pair Connect(rig_node *from, rig_node *to) {
        rig_end *a = end_connect(from, to->address);
        Until([=] { return a->connected || a->closed; });
        if (a->closed) throw std::runtime_error(a->cause);
        return {a, to->ends};
    }

    Pair Connect(const std::string &spec) {
        return Connect(Open(spec), Listen(spec));
    }

    void Until(std::function<bool()> done) {
        const auto call = [](void *arg) { return (*static_cast<std::function<bool()> *>(arg))(); };
        if (!rig_run(&bench, call, &done, kPatienceMs))
            throw std::runtime_error(std::string("stalled: ") + bench.fault);
    }

    void Deliver(Pair pair, size_t len) {
        const size_t index = pair.b->inbox.count;
        end_send(pair.a, len, 0);
        Until([=] { return pair.b->inbox.count > index; });
        EXPECT_EQ(pair.b->inbox.items[index].hash, pair.a->outbox.items[index].hash);
    }

private:
    static constexpr int kPatienceMs = 20000;
    rig bench{};
};

inline xp_error RefusalOf(const std::string &spec) {
    xp_ctx *ctx = nullptr;
    xp_error why{};
    EXPECT_LT(xp_open(spec.c_str(), &ctx, &why), 0) << spec;
    xp_close(ctx);
    return why;
}

inline std::vector<int> OpenDescriptors() {
    std::vector<int> all;
    for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd"))
        all.push_back(std::stoi(entry.path().filename()));
    return all;
}

// The local host and port of each IP socket of this process.
inline std::vector<std::pair<std::string, std::string>> BoundAddresses() {
    std::vector<std::pair<std::string, std::string>> all;
    for (const int fd : OpenDescriptors()) {
        sockaddr_storage storage{};
        socklen_t size = sizeof storage;
        auto *address = reinterpret_cast<sockaddr *>(&storage);
        char host[NI_MAXHOST];
        char port[NI_MAXSERV];
        if (getsockname(fd, address, &size) == 0 &&
            (storage.ss_family == AF_INET || storage.ss_family == AF_INET6) &&
            getnameinfo(address, size, host, sizeof host, port, sizeof port,
                        NI_NUMERICHOST | NI_NUMERICSERV) == 0)
            all.emplace_back(host, port);
    }
    return all;
}

inline testing::AssertionResult Says(const std::string &text, const std::string &words) {
    if (text.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << '"' << text << "\" lacks \"" << words << '"';
}

#endif
