#include "core/xport.h"

#include <err.h>
#include <string.h>

#include "bench/instructions/pair.h"

static xp_ctx *contexts[2];
static xp_conn *conns[2];

static void on_event(void *arg, const xp_event *event) {
    if (event->type == XP_EVENT_MESSAGE) {
        pair_take(event->data);
    } else if (event->type == XP_EVENT_REQUEST) {
        xp_accept(event->conn, NULL);
    } else if (event->type == XP_EVENT_CONNECTED) {
        *(xp_conn **)arg = event->conn;
    } else if (event->type == XP_EVENT_CLOSED) {
        errx(1, "%s", event->status ? event->cause : "the connection closed");
    }
}

static void check(int end, int rc) {
    if (rc < 0) errx(1, "%s: %s", strerror(-rc), xp_last_error(contexts[end])->text);
}

static void poll_end(int end) {
    check(end, xp_poll(contexts[end], on_event, (void *)&conns[end], 0));
}

static void send_from(int end, const uint64_t *message) {
    check(end, xp_send(conns[end], message, sizeof *message, NULL, XP_COPY, NULL));
}

static void open_ends(const char *spec, const char *address) {
    xp_error why;
    char bound[XP_ADDRESS_MAX];
    xp_conn *dialled = NULL;
    if (xp_open(spec, &contexts[0], &why) || xp_open(spec, &contexts[1], &why)) {
        errx(1, "%s", why.text);
    }
    check(0, xp_listen(contexts[0], address, bound, sizeof bound));
    check(1, xp_connect(contexts[1], bound, NULL, &dialled));
    for (int polls = 0; !conns[0] || !conns[1]; polls++) {
        if (polls == PAIR_POLLS_MAX) errx(1, "the ends did not connect");
        poll_end(polls % 2);
        pair_pause();
    }
}

static uint64_t by_ring(void) {
    uint64_t sum = 0;
    for (int end = 0; end < 2; end++) {
        xp_counter counters[XP_COUNTERS_MAX];
        const size_t count = xp_counters(contexts[end], counters, XP_COUNTERS_MAX);
        for (size_t i = 0; i < count; i++) {
            if (strcmp(counters[i].name, "sent_ring") == 0) sum += counters[i].value;
        }
    }
    return sum;
}

const pair xport_pair = {open_ends, send_from, poll_end, by_ring};
