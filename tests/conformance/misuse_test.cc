// A wrong call is refused with a cause, and does no harm.
#include <cerrno>

#include "tests/conformance/fixture.h"

namespace {

class Misuse : public Conformance {
protected:
    static testing::AssertionResult Refused(const rig_node *node, int status) {
        const xp_error *error = xp_last_error(node->ctx);
        if (status < 0 && error->code == status && error->text[0] != '\0') {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << "returned " << status << "; last error " << error->code << " " << error->text;
    }

    void ExpectUnharmed() {
        SendMix(a, 11);
        Deliver(a, b);
    }
};

INSTANTIATE_CONFORMANCE(Misuse);

TEST_P(Misuse, BadAddresses) {
    xp_conn *conn = nullptr;
    for (const std::string &address : {std::string(), Host(), Host() + ":65536", Host() + ":-1"}) {
        EXPECT_TRUE(Refused(client, xp_connect(client->ctx, address.c_str(), nullptr, &conn)));
        EXPECT_TRUE(Refused(client, xp_listen(client->ctx, address.c_str(), nullptr, 0)));
    }
    EXPECT_TRUE(Refused(server, xp_listen(server->ctx, (Host() + ":0").c_str(), nullptr, 0)));
    Connect(server, Listen(client));
}

TEST_P(Misuse, APortInUseIsNamedWithItsRemedy) {
    EXPECT_EQ(xp_listen(client->ctx, server->address, nullptr, 0), -EADDRINUSE);
    const std::string text = xp_last_error(client->ctx)->text;
    EXPECT_NE(text.find(server->address), std::string::npos) << text;
    EXPECT_NE(text.find("choose another port"), std::string::npos) << text;
    Connect(client, server);
    Connect(server, Listen(client));
}

TEST_P(Misuse, BadSends) {
    std::vector<char> buffer(Large());
    char *data = buffer.data();
    xp_mr *mr = nullptr;
    ASSERT_EQ(xp_register(client->ctx, data, Large() - 1, &mr), 0);
    EXPECT_TRUE(Refused(client, xp_send(a->conn, data, Large(), mr, 0, nullptr)));
    EXPECT_TRUE(Refused(client, xp_send(a->conn, data, eager_max + 1, nullptr, XP_COPY, nullptr)));
    EXPECT_TRUE(Refused(client, xp_send(a->conn, data, XP_MESSAGE_MAX + 1, nullptr, 0, nullptr)));
    EXPECT_TRUE(Refused(server, xp_send(b->conn, data, Large() - 1, mr, 0, nullptr)));
    EXPECT_EQ(xp_deregister(mr), 0);
    ExpectUnharmed();
}

TEST_P(Misuse, BadAnswersLeaveTheOfferStanding) {
    std::vector<char> buffer(Large());
    char *data = buffer.data();
    EXPECT_TRUE(Refused(server, xp_recv(b->conn, 0, data, Large(), nullptr, nullptr)));
    b->hold_offers = true;
    end_send(a, Large(), 0);
    Until([&] { return b->offered; });
    EXPECT_TRUE(Refused(server, xp_recv(b->conn, b->offer + 1, data, Large(), nullptr, nullptr)));
    EXPECT_EQ(xp_recv(b->conn, b->offer, data, Large() - 1, nullptr, nullptr), -EMSGSIZE);
    end_answer(b);
    EXPECT_TRUE(Refused(server, xp_recv(b->conn, b->offer, data, Large(), nullptr, nullptr)));
    Deliver(a, b);
}

TEST_P(Misuse, DeregisterWhileInUse) {
    a->registered = b->registered = b->hold_offers = true;
    end_send(a, Large(), 0);
    ASSERT_EQ(xp_deregister(a->sending.first->mr), -EBUSY);
    Until([&] { return b->offered; });
    end_answer(b);
    ASSERT_EQ(xp_deregister(b->receiving.first->mr), -EBUSY);
    Deliver(a, b);
}

TEST_P(Misuse, CallsOutOfTurn) {
    EXPECT_TRUE(Refused(server, xp_accept(b->conn, nullptr)));
    EXPECT_TRUE(Refused(client, xp_accept(a->conn, nullptr)));
    const rig_end *early = end_connect(client, server->address);
    EXPECT_LT(xp_send(early->conn, "", 0, nullptr, 0, nullptr), 0);
    ExpectUnharmed();

    xp_disconnect(a->conn, 0);
    EXPECT_EQ(xp_send(a->conn, "", 0, nullptr, 0, nullptr), -EPIPE);
    xp_disconnect(a->conn, 0);
    Until([&] { return a->closed && b->closed; });
    EXPECT_EQ(a->status, 0) << a->cause;
}

TEST_P(Misuse, PollOrArmInsideTheHandler) {
    OnEvent(b, [&](const xp_event & /*event*/) {
        const auto unexpected = [](void * /*arg*/, const xp_event * /*event*/) { ADD_FAILURE(); };
        EXPECT_TRUE(Refused(server, xp_poll(server->ctx, unexpected, nullptr, 0)));
        EXPECT_LT(xp_arm(server->ctx), 0);
    });
    ExpectUnharmed();
}

}  // namespace
