/* The agent is the keeper's child rather than the owner of the socket, so that its caller learns
 * how it died, and so that it is ended even when it is stopped. */
#include <errno.h>
#include <poll.h>

#include "bench/base/clock.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/launch/gate.h"
#include "bench/launch/limits.h"
#include "core/error.h"

#define PATIENCE_NS (60 * XP_SECOND)

static void report(channel *caller, const xp_error *why) {
    json_t *message = json_pack("{ss si so sb}", "type", "failed", "code", -why->code, "cause",
                                new_text(why->text), "gone", true);
    channel_send(caller, message, PATIENCE_NS, NULL);
    json_decref(message);
}

/* Passes on one message, if it is whole. False: `from` has ended. A `to` that has ended shows when
 * it is read, after its last words. */
static bool forward(channel *from, channel *to) {
    json_t *message = NULL;
    const int rc = channel_receive(from, &message, NULL);
    if (rc) return rc == -EAGAIN;
    const bool stuck = channel_send(to, message, PATIENCE_NS, NULL) == -ETIMEDOUT;
    json_decref(message);
    return !stuck;
}

/* Returns how long the agent may take to exit. */
static uint64_t relay(channel *caller, channel *agent) {
    for (;;) {
        struct pollfd watched[] = {{.fd = caller->in, .events = POLLIN},
                                   {.fd = agent->in, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents && !forward(caller, agent)) return 0;
        if (watched[1].revents && !forward(agent, caller)) return PATIENCE_NS;
    }
}

static int start(const launcher *here, const json_t *request, gate_kind kind, agent_handle *out,
                 xp_error *why) {
    json_t *env = json_object_get(request, "env");
    if (!text_is(request, "type", "start")) {
        return xp_error_set(why, -EPROTO, "the client's order is out of turn");
    }
    if (kind == GATE_SERVER && json_object_size(env)) {
        return xp_error_set(why, -EPERM,
                            "a server takes no environment from a client; use --hosts for this");
    }
    process_allow_descriptors();
    return here->start(here, 0, 1, env, out, why);
}

void gate_keep(channel *caller, gate_kind kind) {
    json_t *request = NULL;
    if (gate_await(caller, PATIENCE_NS, &request, NULL)) return;
    const local_launcher here = launcher_local(NULL);
    agent_handle agent = {0};
    xp_error why;
    int rc = start(&here.base, request, kind, &agent, &why);
    json_decref(request);
    if (!rc) rc = here.base.stop(&here.base, &agent, relay(caller, &agent.line), &why);
    if (rc) report(caller, &why);
}
