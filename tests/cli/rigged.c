/* The command, with faults that $XPORT_FAULT switches on, and a pattern for any number of ranks. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/launch/runner.h"
#include "bench/patterns/flow.h"
#include "bench/patterns/pattern.h"

#define FAULTY_SIZE 100000
#define FAULTY_MESSAGE 3
#define FAULTY_OFFSET 77777
#define SLOW_US 200000
#define RESTLESS_MS 50

__typeof__(xp_open) __real_xp_open, __wrap_xp_open;
__typeof__(xp_close) __real_xp_close, __wrap_xp_close;
__typeof__(xp_connect) __real_xp_connect, __wrap_xp_connect;
__typeof__(xp_poll) __real_xp_poll, __wrap_xp_poll;
__typeof__(xp_recv) __real_xp_recv, __wrap_xp_recv;
__typeof__(xp_send) __real_xp_send, __wrap_xp_send;
__typeof__(xp_describe) __real_xp_describe, __wrap_xp_describe;
__typeof__(pattern_find) __real_pattern_find, __wrap_pattern_find;
__typeof__(runner_init) __real_runner_init, __wrap_runner_init;

static bool fault_is(const char *name) {
    const char *fault = getenv("XPORT_FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Makes a ping-pong take 20% longer at any speed: each rank adds a twelfth of the new round trip.
 */
static void drag(void) {
    static uint64_t last;
    const uint64_t now = clock_now();
    const uint64_t trip = now - last;
    last = now;
    while (trip < XP_MILLISECOND && clock_now() < now + trip / 12) continue;
}

/* A fault that is a spec kills the agents of that row. After "INT-", they interrupt the command. */
int __wrap_xp_open(const char *spec, xp_ctx **out, xp_error *why) {
    char interrupting[XP_ERROR_MAX];
    snprintf(interrupting, sizeof interrupting, "INT-%s", spec);
    if (fault_is(interrupting)) kill(getppid(), SIGINT);
    if (fault_is(spec)) raise(SIGKILL);
    return __real_xp_open(spec, out, why);
}

/* Of the latest connection that this rank made. Of two ranks, only rank 1 makes any. */
static void *dialled;

int __wrap_xp_connect(xp_ctx *ctx, const char *addr, void *user, xp_conn **out) {
    if (fault_is("KILL-connect")) raise(SIGKILL);
    if (fault_is("STOP-connect")) raise(SIGSTOP);
    dialled = user;
    return __real_xp_connect(ctx, addr, user, out);
}

void __wrap_xp_close(xp_ctx *ctx) {
    if (dialled && fault_is("KILL-close")) raise(SIGKILL);
    if (dialled && fault_is("STOP-close")) raise(SIGSTOP);
    __real_xp_close(ctx);
}

/* While a message is lost, the connection keeps turning writable, as a socket's may. */
int __wrap_xp_poll(xp_ctx *ctx, xp_handler *handler, void *arg, int timeout_ms) {
    if (timeout_ms >= 0 || !dialled || !fault_is("lose")) {
        return __real_xp_poll(ctx, handler, arg, timeout_ms);
    }
    const int events = __real_xp_poll(ctx, handler, arg, RESTLESS_MS);
    if (events) return events;
    handler(arg, &(xp_event){.type = XP_EVENT_WRITABLE, .conn_user = dialled});
    return 1;
}

int __wrap_xp_recv(xp_conn *conn, uint64_t offer, void *buf, size_t cap, xp_mr *mr, void *user) {
    if (fault_is("slow-reader")) usleep(SLOW_US);
    return __real_xp_recv(conn, offer, buf, cap, mr, user);
}

int __wrap_xp_send(xp_conn *conn, const void *buf, size_t len, xp_mr *mr, unsigned flags,
                   void *user) {
    static unsigned sent;
    if (fault_is("drag")) drag();
    if (fault_is("continued") || (fault_is("continued-once") && len == FAULTY_SIZE && !sent)) {
        kill(getpid(), SIGCONT);
    }
    if (len == FAULTY_SIZE && sent++ == FAULTY_MESSAGE) {
        if (fault_is("lose")) return 0;
        /* Only rank 0 does, or two ranks would race to report it. */
        if (fault_is("corrupt") && !dialled) ((uint8_t *)buf)[FAULTY_OFFSET] ^= 1;
    }
    if (len == FAULTY_SIZE && fault_is("slow")) usleep(SLOW_US);
    return __real_xp_send(conn, buf, len, mr, flags, user);
}

int __wrap_xp_describe(xp_conn *conn, xp_conn_info *out) {
    const int rc = __real_xp_describe(conn, out);
    if (fault_is("wire")) out->wire = XP_WIRE_SHM;
    return rc;
}

const pattern *__wrap_pattern_find(const char *name) {
    static pattern mesh;
    mesh = bistream_pattern;
    mesh.name = "mesh";
    mesh.ranks_max = RANKS_MAX;
    return strcmp(name, mesh.name) == 0 ? &mesh : __real_pattern_find(name);
}

/* Gives the first cell an environment. */
int __wrap_runner_init(runner *work, const run_plan *plan, xp_error *why) {
    static json_t *env;
    const char *setting = getenv("XPORT_ROW_SETTING");
    if (setting) ((cell *)plan->cells)->env = env = json_pack("{ss}", "ROW_SETTING", setting);
    return __real_runner_init(work, plan, why);
}
