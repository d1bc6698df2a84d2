/* Any units, in any order, into core: what verbs and ucx would hand it from a hostile peer. */
#include "core/transport.h"
#include "tests/fuzz/fuzz.h"

typedef struct replay {
    xp_conn *conn;
    const uint8_t *at;
    const uint8_t *end;
    xp_op *fetching;
} replay;

static replay input;

static int open_nothing(xp_ctx *ctx) {
    (void)ctx;
    return 0;
}

static void close_nothing(xp_ctx *ctx) {
    (void)ctx;
}

static int connect_at_once(xp_conn *conn) {
    input.conn = conn;
    xp_conn_ready(conn);
    return 0;
}

static void release(xp_conn *conn) {
    input = (replay){0};
    xp_conn_released(conn);
}

static int swallow(xp_conn *conn, xp_header header, const void *body, xp_op *op) {
    (void)body, (void)op;
    REQUIRE(xp_header_len(header) <= conn->unit_max);
    return 0;
}

/* Each transfer ends when the next begins, so that they overlap. */
static int fetch(xp_conn *conn, xp_op *op, const uint8_t *ticket, size_t ticket_len) {
    (void)conn, (void)ticket;
    REQUIRE(ticket_len <= XP_TICKET_MAX);
    if (input.fetching) xp_op_done(input.fetching);
    input.fetching = op;
    return 0;
}

static void deliver(xp_header header, const void *body) {
    uint8_t *exact = malloc(xp_header_len(header) + !xp_header_len(header));
    REQUIRE(exact);
    memcpy(exact, body, xp_header_len(header));
    xp_conn_deliver(input.conn, header, exact);
    free(exact);
}

/* The input is units of four bytes (kind, length, sequence number, ack) and a body. */
static bool progress(xp_ctx *ctx) {
    static const char hello[] = "xprt\1\0\0\0\377\0\0\0\377\0\0\0\377\0\0\0\377\0\0\0";
    (void)ctx;
    if (!input.conn || input.end - input.at < 4) return false;
    const uint8_t *unit = input.at;
    const size_t left = (size_t)(input.end - unit) - 4;
    const uint32_t len = unit[1] < left ? unit[1] : (uint32_t)left;
    input.at += 4 + len;
    if (unit[0] == UINT8_MAX) {
        deliver(xp_header_make(XP_UNIT_HELLO, sizeof hello - 1, 0, 0), hello);
    } else if (unit[0] == 0 && input.fetching) {
        xp_op_done(input.fetching);
        input.fetching = NULL;
    } else {
        deliver(xp_header_make(unit[0], len, (uint16_t)(int8_t)unit[2], (uint16_t)(int8_t)unit[3]),
                unit + 4);
    }
    return false;
}

static int arm(xp_ctx *ctx, uint64_t *within_ns) {
    (void)ctx, (void)within_ns;
    return 0;
}

static const xp_transport transport = {.abi = XP_PLUGIN_ABI,
                                       .ctx_size = sizeof(xp_ctx),
                                       .conn_size = sizeof(xp_conn),
                                       .op_size = sizeof(xp_op),
                                       .open = open_nothing,
                                       .close = close_nothing,
                                       .connect = connect_at_once,
                                       .disconnect = release,
                                       .send = swallow,
                                       .fetch = fetch,
                                       .progress = progress,
                                       .arm = arm};
static const xp_backend backend = {"replay", (const xp_option[]){{0}}, .linked = &transport};
const xp_backend *const xp_backends[] = {&backend, NULL};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static xp_ctx *ctx;
    REQUIRE(ctx || xp_open("replay:eager_max=16,pack=100,credits=8,offers=3", &ctx, NULL) == 0);
    if (!size) return 0;
    victim app = {.habits = data[0]};
    input = (replay){.at = data + 1, .end = data + size};
    REQUIRE(xp_connect(ctx, "127.0.0.1:1", NULL, &app.conn) == 0);
    for (size_t turn = 0; app.conn && input.end - input.at >= 4; turn++) {
        xp_poll(ctx, victim_handle, &app, 0);
        if (turn % (1 + (data[0] >> 4)) == 0) victim_catch_up(&app);
    }
    if (app.conn) xp_disconnect(app.conn, XP_ABORT);
    xp_poll(ctx, victim_handle, &app, 0);
    REQUIRE(app.closed);
    return 0;
}
