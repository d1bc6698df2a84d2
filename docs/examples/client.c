/* `client ADDRESS COUNT SIZE` sends server.c COUNT requests as fast as they are taken, and checks
 * each reply. Every eighth has SIZE bytes, and the rest are tiny. $XPORT chooses the backend. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <xport.h>

#define VARIANTS 251U
#define PATIENCE_MS 30000

typedef struct client {
    xp_ctx *ctx;
    xp_conn *conn;        /* NULL once it has closed */
    unsigned char *bytes; /* every request is a piece of these, which never change */
    xp_mr *mr;
    size_t count, size, asked, answered;
    bool failed;
} client;

static const unsigned char *request_bytes(const client *c, size_t n) {
    return c->bytes + n % VARIANTS;
}

static size_t request_len(const client *c, size_t n) {
    return n % 8 ? n % VARIANTS : c->size;
}

/* Events go on until CLOSED, and give every buffer back. */
static void fail(client *c, const char *why) {
    if (!c->failed) fprintf(stderr, "client: %s\n", why);
    c->failed = true;
    if (c->conn) xp_disconnect(c->conn, XP_ABORT);
}

static void ask(client *c) {
    for (; c->asked < c->count; c->asked++) {
        const int rc = xp_send(c->conn, request_bytes(c, c->asked), request_len(c, c->asked), c->mr,
                               XP_MORE, NULL);
        if (rc && rc != -EAGAIN) fail(c, xp_last_error(c->ctx)->text);
        if (rc) return;
    }
}

/* Replies come in the order of the requests, so they need no tags. */
static void check(client *c, const unsigned char *reply, size_t len) {
    const unsigned char *const request = request_bytes(c, c->answered);
    bool right = len == request_len(c, c->answered);
    for (size_t i = 0; right && i < len; i++) right = (reply[i] ^ request[i]) == 0xff;
    if (!right) {
        fail(c, "a wrong reply");
    } else if (++c->answered == c->count) {
        xp_disconnect(c->conn, 0);
    }
}

static void fetch(client *c, const xp_event *e) {
    const size_t cap = c->size + VARIANTS;
    void *const buffer = malloc(cap);
    if (buffer && xp_recv(c->conn, e->offer, buffer, cap, NULL, buffer) == 0) return;
    fail(c, buffer ? xp_last_error(c->ctx)->text : "out of memory");
    free(buffer);
}

static void announce(const client *c) {
    static const char *const wires[] = {
        [XP_WIRE_TCP] = "tcp", [XP_WIRE_RDMA] = "rdma", [XP_WIRE_SHM] = "shm"};
    xp_conn_info info;
    if (xp_describe(c->conn, &info)) return;
    printf("connected over %s on %s\n", wires[info.wire], info.device);
    fflush(stdout);
}

static void on_event(void *arg, const xp_event *e) {
    client *const c = arg;
    if (e->type == XP_EVENT_CLOSED) c->conn = NULL;
    if (e->status) fail(c, e->cause);
    if (e->type == XP_EVENT_CONNECTED) announce(c);
    if (e->type == XP_EVENT_CONNECTED || e->type == XP_EVENT_WRITABLE) ask(c);
    if (e->type == XP_EVENT_OFFER) fetch(c, e);
    if (e->type == XP_EVENT_MESSAGE) check(c, e->data, e->len);
    if (e->type == XP_EVENT_RECEIVED) {
        if (!e->status) check(c, e->data, e->len);
        free(e->user);
    }
}

static void run(client *c, const char *address) {
    const size_t len = c->size + 2 * VARIANTS;
    if (!(c->bytes = malloc(len))) {
        fail(c, "out of memory");
        return;
    }
    for (size_t i = 0; i < len; i++) c->bytes[i] = (unsigned char)(i % VARIANTS);
    int rc = xp_register(c->ctx, c->bytes, len, &c->mr);
    if (rc == 0) rc = xp_connect(c->ctx, address, NULL, &c->conn);
    while (rc >= 0 && c->conn) {
        /* To the library a connection that awaits a reply is idle, so this deadline is ours. */
        rc = xp_poll(c->ctx, on_event, c, PATIENCE_MS);
        if (rc == 0) fail(c, "the server is silent");
    }
    if (rc < 0) fail(c, xp_last_error(c->ctx)->text);
    if (c->answered < c->count) fail(c, "the server closed the connection early");
}

/* 0 unless `text` is a number from 1 to XP_MESSAGE_MAX. */
static size_t number(const char *text) {
    char *end = NULL;
    const size_t value = strtoul(text, &end, 10);
    return *end || value > XP_MESSAGE_MAX ? 0 : value;
}

int main(int argc, char **argv) {
    client c = {0};
    xp_error why = {.text = "usage: client ADDRESS COUNT SIZE"};
    if (argc != 4 || !(c.count = number(argv[2])) || !(c.size = number(argv[3])) ||
        xp_open(NULL, &c.ctx, &why)) {
        fail(&c, why.text);
        return 2;
    }
    run(&c, argv[1]);
    printf("%zu right replies\n", c.answered);
    xp_close(c.ctx); /* before the registered memory is freed */
    free(c.bytes);
    return c.failed;
}
