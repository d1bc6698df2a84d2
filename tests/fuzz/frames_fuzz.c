/* Any bytes from a client, through a real socket into the tcp backend. */
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "core/address.h"
#include "tests/fuzz/fuzz.h"

#define GREETS 0x80
#define POLLS_MAX 100000

/* A HELLO with the widest limits. */
static const uint8_t hello[] =
    "\5\30\0\0\0\0\0\0xprt\1\0\0\0\377\377\0\0\377\377\0\0\377\0\0\0\377\0\0\0";

static void settle(xp_ctx *ctx, victim *app) {
    for (int polls = 0, quiet = 0; quiet < 2; polls++) {
        REQUIRE(polls < POLLS_MAX);
        victim_catch_up(app);
        quiet = xp_poll(ctx, victim_handle, app, 0) > 0 ? 0 : quiet + 1;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static xp_ctx *ctx;
    static xp_address address;
    if (!ctx) {
        char bound[XP_ADDRESS_MAX];
        REQUIRE(xp_open("tcp:eager_max=100,pack=300", &ctx, NULL) == 0);
        REQUIRE(xp_listen(ctx, "127.0.0.1:0", bound, sizeof bound) == 0);
        REQUIRE(xp_address_parse(bound, &address, NULL) == 0);
    }
    if (size < 2) return 0;
    victim app = {.habits = data[0]};
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* libFuzzer's alarm can interrupt the call, but not the connecting. */
    REQUIRE(connect(fd, &address.any, xp_address_size(&address)) == 0 || errno == EINTR);
    if (data[0] & GREETS) send(fd, hello, sizeof hello - 1, MSG_NOSIGNAL);
    settle(ctx, &app);
    for (size_t at = 2, piece = 0; at < size; at += piece) {
        piece = data[1] && data[1] < size - at ? data[1] : size - at;
        send(fd, data + at, piece, MSG_NOSIGNAL | MSG_DONTWAIT);
        settle(ctx, &app);
    }
    close(fd);
    settle(ctx, &app);
    for (int waits = 0; app.conn; waits++) {
        REQUIRE(waits < 100);
        xp_poll(ctx, victim_handle, &app, 100);
    }
    return 0;
}
