/* The caller's half of the handshake in gate.h. */
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#include "bench/base/clock.h"
#include "bench/base/json.h"
#include "bench/launch/gate.h"
#include "bench/launch/interrupt.h"
#include "core/error.h"

#define PROBE_SECONDS 15
#define VANISHED_MS 60000

int gate_socket(const xp_address *address) {
    const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return fd;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){VANISHED_MS}, sizeof(int));
    return fd;
}

static int wait_for(int fd, short events, uint64_t deadline_ns, xp_error *why) {
    for (uint64_t now = clock_now(); now < deadline_ns; now = clock_now()) {
        if (interrupt_signal()) return xp_error_set(why, -EINTR, "interrupted");
        struct pollfd watched = {.fd = fd, .events = events};
        if (poll(&watched, 1, clock_ms(deadline_ns - now)) > 0) return 0;
    }
    return xp_error_set(why, -ETIMEDOUT, "no answer within --timeout");
}

int gate_await(channel *line, uint64_t timeout_ns, json_t **out, xp_error *why) {
    const uint64_t deadline = clock_now() + timeout_ns;
    int rc = 0;
    while (!rc) {
        rc = channel_receive(line, out, why);
        if (rc != -EAGAIN) return rc;
        rc = wait_for(line->in, POLLIN, deadline, why);
    }
    return rc;
}

static int dial(int fd, const xp_address *address, const char *token, uint64_t timeout_ns,
                xp_error *why) {
    if (connect(fd, &address->any, xp_address_size(address)) == 0 || errno == EINPROGRESS) {
        const int rc = wait_for(fd, POLLOUT, clock_now() + timeout_ns, why);
        if (rc) return rc;
        /* This also reports a connection that failed. An empty socket takes the token whole. */
        if (send(fd, token, GATE_TOKEN_LEN, MSG_NOSIGNAL) == GATE_TOKEN_LEN) return 0;
    }
    return xp_error_errno(why, "cannot connect");
}

static int check_answer(const json_t *answer, xp_error *why) {
    if (text_is(answer, "type", "refused")) {
        return xp_error_set(why, -EACCES,
                            "the token is wrong; a server prints a new one each time it starts");
    }
    json_t *version = new_text(get_text(answer, "version"));
    int rc = 0;
    if (strcmp(json_string_value(version), CHANNEL_VERSION) != 0) {
        rc = xp_error_set(why, -EPROTO,
                          "it is version %.40s, but this is %s; install the same on every host",
                          json_string_value(version), CHANNEL_VERSION);
    }
    json_decref(version);
    return rc;
}

int gate_call(const xp_address *address, const char *token, uint64_t timeout_ns, channel *out,
              xp_error *why) {
    const int fd = gate_socket(address);
    if (fd < 0) return xp_error_errno(why, "cannot make a control channel");
    channel_open(out, fd, fd);
    json_t *answer = NULL;
    int rc = dial(fd, address, token, timeout_ns, why);
    if (!rc) rc = gate_await(out, timeout_ns, &answer, why);
    if (!rc) rc = check_answer(answer, why);
    json_decref(answer);
    if (rc) channel_close(out);
    return rc;
}
