#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#define TAKEN_MAX 100000U

enum { ECHOES = 1, PAUSES = 2, DEFERS = 4, PACKS = 8 };

static void answer(victim *self) {
    self->offered = false;
    void *buffer = self->offer_len <= TAKEN_MAX ? malloc(self->offer_len) : NULL;
    if (buffer && xp_recv(self->conn, self->offer, buffer, self->offer_len, NULL, buffer) == 0) {
        self->outstanding++;
        return;
    }
    free(buffer);
    xp_disconnect(self->conn, XP_ABORT);
}

static void take(victim *self, const xp_event *event) {
    volatile uint8_t sum = 0;
    for (size_t i = 0; i < event->len; i++) sum += ((const uint8_t *)event->data)[i];
    if (self->habits & ECHOES) {
        xp_send(self->conn, event->data, event->len, NULL,
                XP_COPY | (self->habits & PACKS ? XP_MORE : 0), NULL);
    }
    if (self->habits & PAUSES) xp_pause(self->conn);
}

void victim_handle(void *arg, const xp_event *event) {
    victim *self = arg;
    REQUIRE(!self->closed);
    self->conn = event->conn;
    if (event->type == XP_EVENT_REQUEST) {
        xp_accept(event->conn, NULL);
    } else if (event->type == XP_EVENT_MESSAGE) {
        REQUIRE(!self->offered && !self->outstanding);
        take(self, event);
    } else if (event->type == XP_EVENT_OFFER) {
        REQUIRE(!self->offered && event->len <= XP_MESSAGE_MAX);
        self->offered = true;
        self->offer = event->offer;
        self->offer_len = event->len;
        if (!(self->habits & DEFERS)) answer(self);
    } else if (event->type == XP_EVENT_RECEIVED) {
        REQUIRE(self->outstanding--);
        free(event->user);
    } else if (event->type == XP_EVENT_CLOSED) {
        REQUIRE(!self->outstanding);
        self->closed = true;
        self->conn = NULL;
    }
}

void victim_catch_up(victim *self) {
    if (self->conn) xp_resume(self->conn);
    if (self->conn && self->offered) answer(self);
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static char path[32];
    static int fd = -1;
    if (fd < 0) fd = memfd_create("input", 0);
    REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}
