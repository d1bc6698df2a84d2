#include "tests/soak/talk.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <xxhash.h>

#include "core/clock.h"
#include "tests/wrappers/parcel.h"

enum { PACE_MS = 40, PLAN_MAX = 400, DOOMED = 1 };

#define PATIENCE_NS (120 * XP_SECOND)

typedef enum side { CLIENT, SERVER } side;
typedef enum question { COUNT, CLASS, SIZE, BYTES, ENDER, ABORTS } question;

typedef struct talk {
    struct talk *next;
    talks *all;
    xp_conn *conn;
    side side;
    uint64_t key; /* 0 until the server has it */
    bool ready;   /* connected, and not waiting for WRITABLE */
    bool ending;
    uint64_t posted; /* the next sequence number to send */
    uint64_t received;
    uint64_t failed;
    uint64_t heard_ns;
    parcel_queue sending;
    parcel_queue receiving;
} talk;

uint64_t soak_random(uint64_t below) {
    uint64_t value = 0;
    if (getrandom(&value, sizeof value, 0) != sizeof value) err(1, "getrandom");
    return value % below;
}

static void require(const talk *self, bool holds, const char *breach) {
    if (holds) return;
    errx(1, "%s, key %016" PRIx64 ", posted %" PRIu64 ", received %" PRIu64 ": %s",
         self->side == SERVER ? "server" : "client", self->key, self->posted, self->received,
         breach);
}

static side other(const talk *self) {
    return self->side == SERVER ? CLIENT : SERVER;
}

static uint64_t ask(const talk *self, question what, side from, uint64_t sequence) {
    const uint64_t words[] = {what, from, sequence};
    return XXH64(words, sizeof words, self->key);
}

static uint64_t planned(const talk *self, side from) {
    return 1 + ask(self, COUNT, from, 0) % PLAN_MAX;
}

static bool aborts(const talk *self) {
    return ask(self, ABORTS, CLIENT, 0) % 3 == 0;
}

static size_t size_of(const talk *self, side from, uint64_t sequence) {
    const uint64_t class = ask(self, CLASS, from, sequence) % 64;
    const size_t most = class == 0 ? 1 << 20 : class < 10 ? 20000 : class < 14 ? 0 : 300;
    return ask(self, SIZE, from, sequence) % (most + 1);
}

static void compose(const talk *self, side from, uint64_t sequence, uint8_t *data, size_t len) {
    parcel_fill(data, len, ask(self, BYTES, from, sequence));
}

static void verify(talk *self, const void *data, size_t len) {
    static uint8_t wanted[1 << 20];
    require(self, self->received < planned(self, other(self)), "more messages than were sent");
    require(self, len == size_of(self, other(self), self->received), "the wrong size came next");
    compose(self, other(self), self->received++, wanted, len);
    require(self, len == 0 || memcmp(data, wanted, len) == 0, "the wrong bytes came next");
    self->all->messages++;
    self->all->bytes += len;
}

static const char *last_error(const talk *self) {
    return xp_last_error(self->all->ctx)->text;
}

static parcel *take(const talk *self, size_t len) {
    parcel *item = parcel_new(len, len > 4096 && soak_random(2) ? self->all->ctx : NULL);
    require(self, item, last_error(self));
    return item;
}

static void drop(const talk *self, parcel *item) {
    require(self, parcel_free(item), "a buffer was overrun, or is in use after its last event");
}

static void post(talk *self, unsigned flags) {
    parcel *item = take(self, size_of(self, self->side, self->posted));
    compose(self, self->side, self->posted, item->data, item->len);
    if (item->len < 100) flags |= XP_COPY;
    const int status = xp_send(self->conn, item->data, item->len, item->mr, flags, item);
    require(self, status == 0 || status == -EAGAIN || status == -EPIPE, last_error(self));
    self->ready = status == 0;
    self->posted += self->ready;
    self->all->sent += self->ready;
    if (status == 0 && !(flags & XP_COPY)) {
        parcel_push(&self->sending, item);
    } else {
        drop(self, item);
    }
}

/* A drain starts right behind the ender's last send, and an abort halfway through its plan. */
static void end_if_due(talk *self) {
    if (ask(self, ENDER, CLIENT, 0) % 2 != self->side) return;
    const uint64_t mine = planned(self, self->side);
    self->ending = aborts(self)
                       ? self->posted >= mine / 2
                       : self->posted == mine && self->received == planned(self, other(self));
    if (self->ending) xp_disconnect(self->conn, aborts(self) ? XP_ABORT : 0);
}

static void burst(talk *self) {
    if (self->key == 0 || self->ending || self->heard_ns == 0) return;
    const unsigned flags = soak_random(2) ? XP_MORE : 0;
    uint64_t left = soak_random(soak_random(32) == 0 ? PLAN_MAX : 16);
    while (left-- > 0 && self->ready && self->posted < planned(self, self->side)) post(self, flags);
    end_if_due(self);
}

static void on_connected(talk *self) {
    self->ready = true;
    if (self->side == SERVER) return;
    const int status = xp_send(self->conn, &self->key, sizeof self->key, NULL, XP_COPY, NULL);
    require(self, status == 0, last_error(self));
}

static void on_message(talk *self, const xp_event *event) {
    require(self, !self->receiving.first, "a MESSAGE passed an earlier RECEIVED");
    if (self->key != 0) {
        verify(self, event->data, event->len);
        return;
    }
    require(self, event->len == sizeof self->key, "the first message is not a key");
    memcpy(&self->key, event->data, sizeof self->key);
}

static void on_offer(talk *self, const xp_event *event) {
    parcel *item = take(self, event->len);
    const int status = xp_recv(self->conn, event->offer, item->data, item->len, item->mr, item);
    require(self, status == 0 || status == -EPIPE, last_error(self));
    if (status == 0) {
        parcel_push(&self->receiving, item);
    } else {
        drop(self, item);
    }
}

static void on_completion(talk *self, const xp_event *event) {
    const bool received = event->type == XP_EVENT_RECEIVED;
    parcel *item = parcel_pop(received ? &self->receiving : &self->sending);
    require(self, item && item == event->user, "an operation ended twice, or out of order");
    if (received && event->status == 0) verify(self, item->data, event->len);
    self->failed += event->status != 0;
    drop(self, item);
}

static void on_closed(talk *self, const xp_event *event) {
    require(self, !self->sending.first && !self->receiving.first, "an operation never ended");
    if (event->status == 0) {
        require(self, self->failed == 0, "a clean close after a failure");
        require(self, self->received == planned(self, other(self)), "a drain lost messages");
        self->all->drained++;
    } else {
        const bool killed = self->side == SERVER && (self->key == 0 || self->key & DOOMED);
        require(self, killed || aborts(self), event->cause);
        self->all->broken++;
    }
    talk **link = &self->all->open;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    free(self);
}

static talk *talk_new(talks *all, side which, xp_conn *conn) {
    talk *self = malloc(sizeof *self);
    if (!self) err(1, "malloc");
    *self = (talk){.next = all->open, .all = all, .side = which, .conn = conn};
    return all->open = self;
}

static void handle(void *arg, const xp_event *event) {
    talk *self = event->conn_user;
    if (event->type == XP_EVENT_REQUEST) self = talk_new(arg, SERVER, event->conn);
    self->heard_ns = xp_clock_ns(CLOCK_MONOTONIC);
    switch (event->type) {
        case XP_EVENT_REQUEST:
            require(self, xp_accept(self->conn, self) == 0, last_error(self));
            break;
        case XP_EVENT_CONNECTED:
            on_connected(self);
            break;
        case XP_EVENT_MESSAGE:
            on_message(self, event);
            break;
        case XP_EVENT_OFFER:
            on_offer(self, event);
            break;
        case XP_EVENT_RECEIVED:
        case XP_EVENT_SENT:
            on_completion(self, event);
            break;
        case XP_EVENT_WRITABLE:
            self->ready = true;
            break;
        case XP_EVENT_CLOSED:
            on_closed(self, event);
            break;
    }
}

void talks_connect(talks *self, const char *address, bool doomed) {
    talk *client = talk_new(self, CLIENT, NULL);
    client->key = (1 + soak_random(INT64_MAX)) << 1 | (doomed ? DOOMED : 0);
    require(client, xp_connect(self->ctx, address, client, &client->conn) == 0, last_error(client));
}

void talks_step(talks *self) {
    if (xp_poll(self->ctx, handle, self, PACE_MS) < 0) {
        errx(1, "xp_poll: %s", xp_last_error(self->ctx)->text);
    }
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
    if (now < self->next_burst_ns) return;
    self->next_burst_ns = now + PACE_MS * XP_MILLISECOND;
    for (talk *each = self->open; each; each = each->next) {
        require(each, each->heard_ns == 0 || now - each->heard_ns < PATIENCE_NS, "stalled");
        burst(each);
    }
}
