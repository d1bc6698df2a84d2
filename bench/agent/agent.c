#include "bench/agent/agent.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/agent/continued.h"
#include "bench/agent/steps.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/textfile.h"
#include "core/error.h"

/* Until the plan brings --timeout. */
#define FIRST_TIMEOUT (60 * XP_SECOND)

typedef enum stage { STAGE_NEW, STAGE_OPEN, STAGE_CONNECTED, STAGE_CLOSED } stage;

static const struct {
    const char *type;
    stage from;
    stage to;
    agent_step *step;
} orders[] = {
    {"survey", STAGE_NEW, STAGE_NEW, step_survey},
    {"open", STAGE_NEW, STAGE_OPEN, step_open},
    {"connect", STAGE_OPEN, STAGE_CONNECTED, step_connect},
    {"measure", STAGE_CONNECTED, STAGE_CONNECTED, step_measure},
    {"close", STAGE_NEW, STAGE_CLOSED, step_leave},
    {"close", STAGE_CONNECTED, STAGE_CLOSED, step_close},
};

/* Containers and namespaces differ in name, and yet share CPUs: the boot ID tells. */
static json_t *hello(void) {
    char host[HOST_NAME_MAX + 1] = "";
    char machine[XP_NAME_MAX];
    gethostname(host, sizeof host);
    const bool known = textfile_line(machine, sizeof machine, "/proc/sys/kernel/random/boot_id");
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    return json_pack("{ss ss so so so}", "type", "hello", "version", CHANNEL_VERSION, "host",
                     new_text(host), "machine", new_text(known ? machine : host), "network",
                     new_count(network.st_ino));
}

static void report_failure(agent *rank) {
    const seat *place = &rank->place;
    json_t *lost = place->lost_peer == NO_RANK ? json_null() : new_count(place->lost_peer);
    pulse_send(&rank->heart,
               json_pack("{ss si so so}", "type", "failed", "code", -place->error.code, "cause",
                         new_text(place->error.text), "lost_peer", lost));
}

/* It holds its connections until the coordinator hangs up, so that peers report no failures of
 * their own. */
static _Noreturn void fail(agent *rank) {
    report_failure(rank);
    poll(&(struct pollfd){.fd = rank->heart.line->in, .events = POLLRDHUP}, 1,
         clock_ms(rank->heart.timeout_ns));
    _exit(STATUS_FAILED);
}

/* A coordinator that still hears this has not hung up. */
static _Noreturn void fail_unreachable(agent *rank) {
    xp_error_set(&rank->place.error, -EPIPE,
                 "the agent's stdin is closed; the launcher must pass stdin through (ssh without "
                 "-n, docker exec -i)");
    report_failure(rank);
    _exit(STATUS_FAILED);
}

/* Once the pulse runs, it is what notices a coordinator that has gone. */
static json_t *next_order(agent *rank) {
    channel *line = rank->heart.line;
    for (;;) {
        json_t *order = NULL;
        const int rc = channel_receive(line, &order, seat_why(&rank->place));
        if (!rc) return order;
        if (rc == -EPIPE) fail_unreachable(rank);
        if (rc != -EAGAIN) fail(rank);
        const int fd =
            rank->self && rank->engine->idle ? rank->engine->idle(rank->self) : -ENOTCONN;
        if (fd == -EAGAIN) continue;
        struct pollfd watched[] = {{.fd = line->in, .events = POLLIN},
                                   {.fd = fd, .events = POLLIN}};
        const int limit = rank->heart.running ? -1 : clock_ms(FIRST_TIMEOUT);
        if (poll(watched, COUNT_OF(watched), limit) == 0) _exit(STATUS_FAILED);
    }
}

static stage obey(agent *rank, stage now, const json_t *order) {
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i].from != now || strcmp(orders[i].type, get_text(order, "type")) != 0) continue;
        json_t *reply = json_pack("{ss}", "type", orders[i].type);
        if (orders[i].step(rank, order, reply)) fail(rank);
        pulse_send(&rank->heart, reply);
        return orders[i].to;
    }
    xp_error_set(seat_why(&rank->place), -EPROTO, "the coordinator's order is out of turn");
    fail(rank);
}

void agent_serve(channel *line) {
    continued_watch();
    agent *rank = must_calloc(1, sizeof *rank);
    rank->place.lost_peer = NO_RANK;
    rank->heart = (pulse){.line = line,
                          .place = &rank->place,
                          .timeout_ns = FIRST_TIMEOUT,
                          .sending = PTHREAD_MUTEX_INITIALIZER};
    pulse_send(&rank->heart, hello());
    for (stage now = STAGE_NEW; now != STAGE_CLOSED;) {
        json_t *order = next_order(rank);
        now = obey(rank, now, order);
        json_decref(order);
    }
    free(rank);
}
