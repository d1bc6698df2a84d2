/* plain_rpc SPEC SIZE:COUNT,... MILLISECONDS [IDLE]: request and reply between two processes, on
 * the public API alone and with none of the harness. It prints the mean half round trip in
 * microseconds. */
#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/xport.h"

#define DECK_MAX 4096
#define PATIENCE_S 60

typedef struct side {
    xp_ctx *ctx;
    xp_conn *conn;
    xp_mr *mr;
    char *buffer; /* what is sent, then what is received */
    size_t room;
    size_t connected;
    size_t arrived;
    size_t len;
    bool closed;
} side;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "plain_rpc: %s\n", what);
    exit(1);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void handle(void *arg, const xp_event *event) {
    side *self = arg;
    if (event->type == XP_EVENT_CLOSED && self->closed) return;
    require(!event->status, event->cause);
    if (event->type == XP_EVENT_REQUEST) xp_accept(event->conn, NULL);
    if (event->type == XP_EVENT_CONNECTED) self->connected++;
    if (event->type == XP_EVENT_MESSAGE || event->type == XP_EVENT_RECEIVED)
        self->conn = event->conn;
    if (event->type == XP_EVENT_CLOSED) self->closed = true;
    if (event->type == XP_EVENT_OFFER) {
        xp_recv(event->conn, event->offer, self->buffer + self->room, self->room, self->mr, NULL);
    }
    if (event->type == XP_EVENT_MESSAGE || event->type == XP_EVENT_RECEIVED) {
        self->arrived++;
        self->len = event->len;
    }
}

static void send_one(side *self, size_t len) {
    int rc = 0;
    while ((rc = xp_send(self->conn, self->buffer, len, self->mr, 0, NULL)) == -EAGAIN)
        xp_poll(self->ctx, handle, self, 0);
    require(rc == 0, xp_last_error(self->ctx)->text);
}

static bool await(side *self, size_t count) {
    while (self->arrived < count && !self->closed) xp_poll(self->ctx, handle, self, 0);
    return !self->closed;
}

static void start(side *self, const char *spec, size_t cpu) {
    cpu_set_t cpus;
    xp_error why;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    alarm(PATIENCE_S);
    require(xp_open(spec, &self->ctx, &why) == 0, why.text);
    self->buffer = aligned_alloc(4096, 2 * self->room);
    require(self->buffer, "out of memory");
    memset(self->buffer, 1, 2 * self->room);
    require(xp_register(self->ctx, self->buffer, 2 * self->room, &self->mr) == 0,
            "cannot register");
}

static size_t deal(char *mix, size_t *deck, size_t *room) {
    size_t count = 0;
    for (char *item = strsep(&mix, ","); item; item = strsep(&mix, ",")) {
        const size_t size = strtoul(item, &item, 10);
        require(*item == ':', "a mix is SIZE:COUNT,...");
        for (size_t left = strtoul(item + 1, NULL, 10); left && count < DECK_MAX; left--) {
            const size_t place = (size_t)lrand48() % (count + 1);
            deck[count++] = deck[place];
            deck[place] = size;
        }
        if (size >= *room) *room = (size / 4096 + 1) * 4096;
    }
    require(count, "the mix is empty");
    return count;
}

/* Whole decks, so that every size gets its share. */
static double ask(side *self, const size_t *deck, size_t count, double duration) {
    const size_t before = self->arrived;
    const double begun = seconds();
    do {
        for (size_t i = 0; i < count; i++) {
            const size_t wanted = self->arrived + 1;
            send_one(self, deck[i]);
            require(await(self, wanted), "the server left");
        }
    } while (seconds() < begun + duration);
    return (seconds() - begun) / (double)(self->arrived - before) / 2;
}

int main(int argc, char **argv) {
    static size_t deck[DECK_MAX];
    static side self;
    char address[XP_ADDRESS_MAX] = "";
    int ends[2];
    require((argc == 4 || argc == 5) && pipe(ends) == 0,
            "usage: plain_rpc SPEC SIZE:COUNT,... MILLISECONDS [IDLE]");
    const size_t count = deal(argv[2], deck, &self.room);
    const double duration = strtod(argv[3], NULL) / 1e3;
    const bool serves = fork() == 0;
    start(&self, argv[1], serves);
    if (serves) {
        require(xp_listen(self.ctx, "127.0.0.1:0", address, sizeof address) == 0 &&
                    write(ends[1], address, sizeof address) > 0,
                "cannot listen");
        for (size_t served = 1; await(&self, served); served++) send_one(&self, self.len);
    } else {
        close(ends[1]);
        require(read(ends[0], address, sizeof address) > 0, "the server did not start");
        for (size_t i = 0; i <= (argc == 5 ? strtoul(argv[4], NULL, 10) : 0); i++) {
            require(xp_connect(self.ctx, address, NULL, &self.conn) == 0, "cannot connect");
            while (self.connected == i) xp_poll(self.ctx, handle, &self, -1);
        }
        ask(&self, deck, count, duration / 4);
        printf("%.4f\n", 1e6 * ask(&self, deck, count, duration));
        xp_disconnect(self.conn, 0);
        await(&self, SIZE_MAX);
        wait(NULL);
    }
    xp_close(self.ctx);
    return 0;
}
