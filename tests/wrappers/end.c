#include "tests/wrappers/end.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define REQUIRE(self, ...) rig_require((self)->node->rig, __VA_ARGS__)

static const char *last_error(const rig_end *self) {
    return xp_last_error(self->node->ctx)->text;
}

static void append(end_log *log, end_message message) {
    if (log->count == log->cap) {
        log->cap = 2 * log->cap + 64;
        log->items = reallocarray(log->items, log->cap, sizeof *log->items);
    }
    if (!log->items) abort();
    log->items[log->count++] = message;
}

static parcel *take_parcel(rig_end *self, size_t len) {
    parcel *item = parcel_new(len, self->registered ? self->node->ctx : NULL);
    REQUIRE(self, item, "xp_register(): %s", last_error(self));
    return item;
}

static void drop_parcel(rig_end *self, parcel *item) {
    REQUIRE(self, parcel_free(item), "a buffer was overrun, or is in use after its last event");
}

static rig_end *end_new(rig_node *node) {
    rig_end *self = calloc(1, sizeof *self);
    if (!self) abort();
    self->node = node;
    self->next = node->ends;
    return node->ends = self;
}

static void set_closed(rig_end *self, int status, const char *cause) {
    self->conn = NULL;
    self->closed = true;
    self->status = status;
    snprintf(self->cause, sizeof self->cause, "%s", cause ? cause : "");
}

rig_end *end_connect(rig_node *node, const char *address) {
    rig_end *self = end_new(node);
    self->named = true;
    const int status = xp_connect(node->ctx, address, self, &self->conn);
    if (status != 0) set_closed(self, status, last_error(self));
    return self;
}

void end_accept(rig_end *self) {
    self->named = xp_accept(self->conn, self) == 0;
    REQUIRE(self, self->named, "xp_accept(): %s", last_error(self));
}

static bool post_next(rig_end *self) {
    end_message *message = &self->outbox.items[self->posted];
    parcel *item = take_parcel(self, message->len);
    if (!item) return false;
    message->hash = XXH64(item->data, item->len, 0);
    const int status = xp_send(self->conn, item->data, item->len, item->mr, message->flags, item);
    REQUIRE(self, status == 0 || status == -EAGAIN || status == -EPIPE, "xp_send(%zu): %s",
            item->len, last_error(self));
    if (status == 0 && !(message->flags & XP_COPY)) {
        parcel_push(&self->sending, item);
    } else {
        drop_parcel(self, item);
    }
    self->blocked = status == -EAGAIN;
    return status == 0;
}

static void pump(rig_end *self) {
    if (!self->connected || self->closed || self->blocked) return;
    while (self->posted < self->outbox.count && post_next(self)) self->posted++;
}

void end_send(rig_end *self, size_t len, unsigned flags) {
    append(&self->outbox, (end_message){.len = len, .flags = flags});
    pump(self);
}

void end_answer(rig_end *self) {
    parcel *item = take_parcel(self, self->offer_len);
    if (!item) return;
    self->offered = false;
    const int status = xp_recv(self->conn, self->offer, item->data, item->len, item->mr, item);
    REQUIRE(self, status == 0 || status == -EPIPE, "xp_recv(): %s", last_error(self));
    if (status == 0) {
        parcel_push(&self->receiving, item);
    } else {
        drop_parcel(self, item);
    }
}

void end_pause(rig_end *self, bool paused) {
    self->paused = paused;
    (paused ? xp_pause : xp_resume)(self->conn);
}

static void on_connected(rig_end *self) {
    REQUIRE(self, self->named && !self->connected, "CONNECTED twice, or before xp_accept()");
    REQUIRE(self, xp_describe(self->conn, &self->info) == 0, "xp_describe(): %s", last_error(self));
    self->connected = true;
    pump(self);
}

static void log_arrival(rig_end *self, const xp_event *event) {
    append(&self->inbox,
           (end_message){.len = event->len, .hash = XXH64(event->data, event->len, 0)});
}

static void on_arrival(rig_end *self, const xp_event *event) {
    const bool offer = event->type == XP_EVENT_OFFER;
    REQUIRE(self, self->connected, "a message before CONNECTED");
    REQUIRE(self, !self->paused, "a message while paused");
    REQUIRE(self, !self->offered, "a message passed an unanswered OFFER");
    REQUIRE(self, offer == (event->len > self->info.eager_max),
            "%zu bytes came on the wrong side of eager_max %zu", event->len, self->info.eager_max);
    REQUIRE(self, !self->gap, "a message after a RECEIVED that failed");
    if (offer) {
        self->offered = true;
        self->offer = event->offer;
        self->offer_len = event->len;
        if (!self->hold_offers) end_answer(self);
    } else {
        REQUIRE(self, !self->receiving.first, "a MESSAGE passed an earlier RECEIVED");
        log_arrival(self, event);
    }
}

static void on_completion(rig_end *self, const xp_event *event) {
    const bool received = event->type == XP_EVENT_RECEIVED;
    parcel_queue *queue = received ? &self->receiving : &self->sending;
    if (!REQUIRE(self, queue->first && queue->first == event->user, "%s twice, or out of order",
                 received ? "RECEIVED" : "SENT")) {
        return;
    }
    parcel *item = parcel_pop(queue);
    REQUIRE(self, !received || event->status != 0 || !self->gap, "RECEIVED after one that failed");
    if (event->status != 0) {
        self->failed++;
        self->gap |= received;
    } else if (received && REQUIRE(self, event->data == item->data && event->len == item->len,
                                   "RECEIVED does not match its OFFER and buffer")) {
        log_arrival(self, event);
    }
    drop_parcel(self, item);
}

static void on_closed(rig_end *self, const xp_event *event) {
    REQUIRE(self, !self->sending.first && !self->receiving.first,
            "CLOSED before an operation ended");
    REQUIRE(self, event->status != 0 || self->failed == 0, "a clean CLOSED after a failure");
    set_closed(self, event->status, event->cause);
}

static rig_end *find(const rig_node *node, const xp_conn *conn) {
    rig_end *self = node->ends;
    while (self && self->conn != conn) self = self->next;
    return self;
}

static void on_request(rig_node *node, xp_conn *conn) {
    rig_require(node->rig, !find(node, conn), "REQUEST twice");
    rig_end *self = end_new(node);
    self->conn = conn;
    if (!node->defer_accept) end_accept(self);
}

void end_handle(rig_node *node, const xp_event *event) {
    if (event->type == XP_EVENT_REQUEST) on_request(node, event->conn);
    rig_end *self = find(node, event->conn);
    rig_require(node->rig, self, "event %d before REQUEST or after CLOSED", (int)event->type);
    if (!self) return;
    REQUIRE(self, !self->named || event->type == XP_EVENT_REQUEST || event->conn_user == self,
            "event %d has the wrong conn_user", (int)event->type);
    REQUIRE(self, event->status == 0 || (event->status < 0 && event->cause && event->cause[0]),
            "status %d without a cause", event->status);
    self->events[event->type]++;
    switch (event->type) {
        case XP_EVENT_REQUEST:
            break;
        case XP_EVENT_CONNECTED:
            on_connected(self);
            break;
        case XP_EVENT_MESSAGE:
        case XP_EVENT_OFFER:
            on_arrival(self, event);
            break;
        case XP_EVENT_RECEIVED:
        case XP_EVENT_SENT:
            on_completion(self, event);
            break;
        case XP_EVENT_WRITABLE:
            self->blocked = false;
            pump(self);
            break;
        case XP_EVENT_CLOSED:
            on_closed(self, event);
            break;
    }
    if (self->hook) self->hook(self->hook_arg, event);
}

void end_free(rig_end *self) {
    while (self->sending.first) free(parcel_pop(&self->sending));
    while (self->receiving.first) free(parcel_pop(&self->receiving));
    free(self->outbox.items);
    free(self->inbox.items);
    free(self);
}
