/* The daemon. It never waits for one caller, and reads nothing from a stranger but a token. */
#include "bench/launch/gate.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#include "bench/base/clock.h"
#include "bench/base/must.h"
#include "bench/launch/interrupt.h"
#include "core/error.h"

#define STRANGERS_MAX 256
#define TOKEN_WAIT_NS (10 * XP_SECOND)
#define LIFELINE_WAIT_NS (60 * XP_SECOND)
#define TICK_MS 500

typedef struct stranger {
    int fd; /* -1: a free slot */
    uint64_t deadline_ns;
    size_t have;
    char token[GATE_TOKEN_LEN];
} stranger;

typedef struct lobby {
    const gate *door;
    int lifeline;
    size_t arrivals; /* slots go round, so a crowd pushes out whoever has waited longest */
    stranger waiting[STRANGERS_MAX];
} lobby;

static void name_place(const xp_address *bound, gate_pass *pass) {
    char host[HOST_NAME_MAX + 1] = "";
    xp_address_format(bound, pass->place);
    if (!xp_address_is_wildcard(bound)) return;
    gethostname(host, sizeof host);
    snprintf(pass->place, sizeof pass->place, "%s:%u", host, ntohs(bound->v4.sin_port));
}

int gate_open(gate *door, gate_kind kind, const char *place, xp_error *why) {
    *door = (gate){.fd = -1, .kind = kind};
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) < 0) return xp_error_errno(why, "cannot draw a token");
    snprintf(door->pass.token, sizeof door->pass.token, "%016" PRIx64 "%016" PRIx64, secret[0],
             secret[1]);
    xp_address address;
    int rc = xp_address_parse(place, &address, why);
    if (rc) return rc;
    socklen_t size = xp_address_size(&address);
    door->fd = gate_socket(&address);
    if (door->fd < 0 || setsockopt(door->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(door->fd, &address.any, size) || listen(door->fd, SOMAXCONN) ||
        getsockname(door->fd, &address.any, &size)) {
        rc = xp_error_errno(why, "cannot listen on %s", place);
        if (door->fd >= 0) close(door->fd);
        return rc;
    }
    name_place(&address, &door->pass);
    return 0;
}

static void dismiss(stranger *one) {
    if (one->fd >= 0) close(one->fd);
    one->fd = -1;
}

static void close_all(lobby *hall) {
    for (size_t i = 0; i < STRANGERS_MAX; i++) dismiss(&hall->waiting[i]);
    if (hall->lifeline >= 0) close(hall->lifeline);
    close(hall->door->fd);
}

/* Its time does not depend on where they differ. */
static bool tokens_match(const char *a, const char *b) {
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < GATE_TOKEN_LEN; i++) difference |= (uint8_t)(a[i] ^ b[i]);
    return difference == 0;
}

static void fork_keeper(lobby *hall, channel *caller) {
    const pid_t parent = getpid();
    if (fork() != 0) return; /* after a failure the caller sees its channel close */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_DFL);
    close_all(hall);
    if (getppid() == parent) gate_keep(caller, hall->door->kind);
    _exit(STATUS_FINE);
}

static void judge(lobby *hall, stranger *one) {
    const bool known = tokens_match(one->token, hall->door->pass.token);
    channel caller;
    channel_open(&caller, one->fd, one->fd);
    one->fd = -1;
    json_t *answer = known ? json_pack("{ss ss}", "type", "gate", "version", CHANNEL_VERSION)
                           : json_pack("{ss}", "type", "refused");
    const bool admitted = channel_send(&caller, answer, 0, NULL) == 0 && known;
    json_decref(answer);
    if (admitted && hall->door->kind == GATE_TASK && hall->lifeline < 0) {
        hall->lifeline = caller.in;
        return;
    }
    if (admitted) fork_keeper(hall, &caller);
    channel_close(&caller);
}

static void hear(lobby *hall, stranger *one) {
    const ssize_t count = read(one->fd, one->token + one->have, GATE_TOKEN_LEN - one->have);
    if (count > 0) {
        one->have += (size_t)count;
        if (one->have == GATE_TOKEN_LEN) judge(hall, one);
    } else if (count == 0 || errno != EAGAIN) {
        dismiss(one);
    }
}

static void welcome(lobby *hall) {
    /* Before accept(), so that a crowd cannot keep every descriptor either. */
    stranger *one = &hall->waiting[hall->arrivals++ % STRANGERS_MAX];
    dismiss(one);
    *one = (stranger){.fd = accept4(hall->door->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC),
                      .deadline_ns = clock_now() + TOKEN_WAIT_NS};
    if (one->fd < 0) poll(NULL, 0, 1); /* the listener stays readable */
}

/* False once the lifeline has hung up. */
static bool attend(lobby *hall) {
    struct pollfd watched[STRANGERS_MAX + 2] = {{.fd = hall->door->fd, .events = POLLIN},
                                                {.fd = hall->lifeline, .events = POLLRDHUP}};
    stranger *owners[COUNT_OF(watched)];
    nfds_t count = 2;
    const uint64_t now = clock_now();
    for (stranger *one = hall->waiting; one < hall->waiting + STRANGERS_MAX; one++) {
        if (now > one->deadline_ns) dismiss(one);
        if (one->fd < 0) continue;
        owners[count] = one;
        watched[count++] = (struct pollfd){.fd = one->fd, .events = POLLIN};
    }
    poll(watched, count, TICK_MS);
    for (nfds_t i = 2; i < count; i++) {
        if (watched[i].revents) hear(hall, owners[i]);
    }
    if (watched[0].revents) welcome(hall);
    return !watched[1].revents;
}

int gate_serve(gate *door, xp_error *why) {
    lobby hall = {.door = door, .lifeline = -1};
    for (size_t i = 0; i < STRANGERS_MAX; i++) hall.waiting[i].fd = -1;
    signal(SIGCHLD, SIG_IGN); /* the kernel reaps the keepers */
    signal(SIGPIPE, SIG_IGN);
    interrupt_catch();
    const uint64_t deadline = clock_now() + LIFELINE_WAIT_NS;
    int rc = 0;
    while (!rc && !interrupt_signal() && attend(&hall)) {
        if (door->kind == GATE_TASK && hall.lifeline < 0 && clock_now() > deadline) {
            rc = xp_error_set(why, -ETIMEDOUT, "the first task never called %s", door->pass.place);
        }
    }
    close_all(&hall);
    return rc;
}
