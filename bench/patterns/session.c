#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/must.h"
#include "bench/measure/payload.h"
#include "bench/patterns/session_setup.h"
#include "core/error.h"

/* Up to here a copy costs less than a SENT event. Above, a backend is free to avoid the copy. */
#define COPY_MAX ((size_t)64)
#define BATCHED_COPY_MAX ((size_t)1024) /* a packed message is copied anyway */

/* ---- Sending ---- */

bool session_taken(session *run, peer_link *link, int rc) {
    if (rc == 0) return true;
    link->blocked = true;
    /* After -EPIPE the CLOSED event brings the cause. */
    if (rc != -EAGAIN && rc != -EPIPE) session_fail(run);
    return false;
}

static uint64_t stream_key(const session *run, uint32_t from, uint32_t to, uint32_t index) {
    return run->pass << 48 | (uint64_t)from << 32 | (uint64_t)to << 16 | index;
}

/* Of a link's message of that number. The links to a peer are dealt from one deck in turn. */
static inline size_t size_of(const session *run, const peer_link *link, uint64_t number) {
    const seat *place = run->place;
    if (!place->mix.order) return place->size;
    return deck_size(&place->mix, number * place->params.peers + link->index);
}

static inline registered_buffers *source_of(session *run, size_t size) {
    return size < run->small_limit ? &run->out_small : &run->out;
}

/* A fresh buffer is mapped and unmapped at the size of its message. */
static inline buffers *fitted(registered_buffers *side, size_t size) {
    side->set.size = size;
    return &side->set;
}

static void give_back(session *run, void *buffer, size_t size) {
    buffers_give(fitted(source_of(run, size), size), buffer);
}

static bool stage(session *run, peer_link *link, size_t size) {
    seat *place = run->place;
    if (buffers_take(fitted(source_of(run, size), size), &link->staged, seat_why(place)))
        return false;
    if (run->part.fill) {
        run->part.fill(run, link->staged);
    } else if (place->params.verify) {
        payload_fill(link->staged, size, stream_key(run, place->rank, link->peer, link->index),
                     link->sent);
    } else if (run->inspects) {
        memset(link->staged, (uint8_t)link->sent, size);
    }
    return true;
}

bool session_send(session *run, peer_link *link, unsigned flags) {
    if (link->blocked) return false;
    const size_t size = size_of(run, link, link->sent);
    const registered_buffers *side = source_of(run, size);
    const bool shared = side->set.shared;
    if (!shared && !link->staged && !stage(run, link, size)) return false;
    void *buffer = shared ? side->set.region : link->staged;
    const unsigned copy = size <= run->copy_max ? XP_COPY : 0;
    const int rc = xp_send(link->conn, buffer, size, side->mr, flags | copy, buffer);
    if (!session_taken(run, link, rc)) return false;
    link->sent++;
    link->staged = NULL;
    if (!copy) {
        run->sends_held++;
    } else if (!shared) {
        give_back(run, buffer, size);
    }
    return true;
}

/* ---- Receiving ---- */

static void reject(session *run, const peer_link *link, size_t len) {
    if (link->peer == NO_RANK) {
        xp_disconnect(link->conn, XP_ABORT);
        return;
    }
    xp_error_set(seat_why(run->place), -EBADMSG,
                 "message %" PRIu64 " from rank %" PRIu32 ", of %zu bytes, was not expected",
                 link->received, link->peer, len);
}

static bool may_send(const session *run, const peer_link *link) {
    return run->part.receives && link->peer != NO_RANK;
}

static void inspect(session *run, const peer_link *link, const void *data, size_t len) {
    seat *place = run->place;
    if (!place->params.verify) {
        payload_read(data, len);
        return;
    }
    const size_t offset = payload_check(
        data, len, stream_key(run, link->peer, place->rank, link->index), link->received);
    if (offset == len) return;
    xp_error_set(seat_why(place), -EBADMSG,
                 "verify: message %" PRIu64 " from rank %" PRIu32 " differs at offset %zu of %zu",
                 link->received, link->peer, offset, len);
}

static void on_payload(session *run, peer_link *link, const void *data, size_t len) {
    if (!may_send(run, link) || len != size_of(run, link, link->received)) {
        reject(run, link, len);
        return;
    }
    if (run->inspects && !run->part.fill) inspect(run, link, data, len);
    link->received++;
    if (run->part.on_message) run->part.on_message(run, link, data);
}

static void on_message(session *run, peer_link *link, const void *data, size_t len) {
    if (len != NOTE_SIZE || !notes_take(run, link, data)) on_payload(run, link, data, len);
}

static void answer_offer(session *run, peer_link *link) {
    void *buffer = NULL;
    if (!link->conn ||
        buffers_take(fitted(&run->in, link->offer_len), &buffer, seat_why(run->place)))
        return;
    link->offered = false;
    run->offers_waiting--;
    const int rc = xp_recv(link->conn, link->offer, buffer, link->offer_len, run->in.mr, buffer);
    if (rc && rc != -EPIPE) session_fail(run);
}

static void on_offer(session *run, peer_link *link, const xp_event *event) {
    if (event->len == NOTE_SIZE) {
        char *copy = must_calloc(1, NOTE_SIZE);
        if (xp_recv(link->conn, event->offer, copy, NOTE_SIZE, NULL, copy + NOTE_TAG)) free(copy);
        return;
    }
    /* Offers run ahead of `received`, so the exact size is checked on arrival. */
    if (!may_send(run, link) || event->len > run->largest || !run->in.set.slots) {
        reject(run, link, event->len);
        return;
    }
    link->offer = event->offer;
    link->offer_len = event->len;
    link->offered = true;
    run->offers_waiting++;
    answer_offer(run, link);
}

static bool is_tagged(const xp_event *event) {
    return (uintptr_t)event->user & NOTE_TAG;
}

static void on_sent(session *run, const xp_event *event) {
    run->local_events++;
    run->sends_held--;
    if (is_tagged(event)) {
        free((char *)event->user - NOTE_TAG);
    } else {
        give_back(run, event->user, event->len);
    }
}

static void on_received(session *run, peer_link *link, const xp_event *event) {
    if (is_tagged(event)) {
        if (!event->status) on_message(run, link, event->data, event->len);
        free((char *)event->user - NOTE_TAG);
        return;
    }
    if (event->status) return; /* CLOSED follows */
    on_payload(run, link, event->data, event->len);
    buffers_give(fitted(&run->in, event->len), event->user);
    /* The links take turns at the freed buffer, starting after the one that had it. */
    const size_t own = run->first_link[link->peer] + link->index;
    for (size_t i = 1; run->offers_waiting && i <= run->link_count; i++) {
        peer_link *waiting = run->links[(own + i) % run->link_count];
        if (!waiting->offered) continue;
        answer_offer(run, waiting);
        break;
    }
}

static void on_event(void *arg, const xp_event *event) {
    session *run = arg;
    peer_link *link = event->conn_user;
    if (event->type == XP_EVENT_MESSAGE) {
        on_message(run, link, event->data, event->len);
    } else if (event->type == XP_EVENT_SENT) {
        on_sent(run, event);
    } else if (event->type == XP_EVENT_OFFER) {
        on_offer(run, link, event);
    } else if (event->type == XP_EVENT_RECEIVED) {
        on_received(run, link, event);
    } else if (event->type == XP_EVENT_WRITABLE) {
        run->local_events++;
        link->blocked = false;
        notes_flush(run, link);
    } else {
        session_on_connection(run, event);
    }
}

int session_poll(session *run, bool idle) {
    seat *place = run->place;
    const bool sleeps = idle && place->params.wait != WAIT_SPIN && !place->error.code;
    run->local_events = 0;
    const int events = xp_poll(run->ctx, on_event, run, sleeps ? -1 : 0);
    /* A socket may take more bytes long after its link was cut, so only arrivals are progress. */
    if (events > run->local_events) seat_advance(place);
    return events < 0 ? session_fail(run) : place->error.code;
}

/* ---- Cells and passes ---- */

static void unregister(session *run) {
    registered_buffers *const sides[] = {&run->out, &run->out_small, &run->in};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i]->mr) xp_deregister(sides[i]->mr);
        sides[i]->mr = NULL;
    }
}

static void give_up_registering(session *run) {
    run->unregistered = *xp_last_error(run->ctx);
    unregister(run);
}

/* A backend may pin a registered buffer a second time while it lends it to the peer. */
static void leave_room_to_lend(session *run) {
    const registered_buffers *const sides[] = {&run->out, &run->in};
    xp_mr *trials[COUNT_OF(sides)] = {0};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i]->mr && xp_register(run->ctx, sides[i]->set.region, run->largest, &trials[i])) {
            give_up_registering(run);
        }
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (trials[i]) xp_deregister(trials[i]);
    }
}

/* Under a low locked-memory limit neither side stays registered, which leaves the library room to
 * pin for each call. The record says so. */
static int provide(session *run, registered_buffers *side, size_t size) {
    seat *place = run->place;
    const buffer_policy policy = (buffer_policy)place->params.buffers;
    if (side->set.slots) return 0;
    const size_t bytes = run->out.set.region_len + buffers_bytes(policy, size, run->inspects);
    /* The last rank of a host answers for all of them. */
    int rc = buffers_check_room(place->host_rank + 1, bytes, seat_why(place));
    if (!rc) rc = buffers_open(&side->set, policy, size, run->inspects, seat_why(place));
    if (rc || policy == BUFFERS_FRESH || run->unregistered.code) return rc;
    if (xp_register(run->ctx, side->set.region, side->set.region_len, &side->mr)) {
        give_up_registering(run);
    }
    if (size > run->eager_max) leave_room_to_lend(run);
    return 0;
}

static void provide_sources(session *run) {
    if (run->largest >= run->small_limit) provide(run, &run->out, run->largest);
    const size_t small = deck_largest_below(&run->place->mix, run->small_limit);
    if (small != SIZE_MAX) provide(run, &run->out_small, small);
}

int session_begin(session *run, role part) {
    seat *place = run->place;
    run->inspects = place->params.touch || place->params.verify || part.fill;
    if (part.sends) provide_sources(run);
    if (part.receives && run->largest > run->eager_max) provide(run, &run->in, run->largest);
    if (place->error.code) return place->error.code;
    run->part = part;
    run->ready[run->pass++ % 2] = 0;
    meter_start(&place->gauge); /* again by on_ready(), unless this rank is the last */
    for (size_t i = 0; i < run->link_count; i++) {
        run->links[i]->sent = run->links[i]->received = 0;
        session_note(run, run->links[i], NOTE_READY, (note){.a = run->pass});
    }
    while (run->ready[run->pass % 2] < run->link_count && !place->error.code) {
        session_poll(run, true);
    }
    return place->error.code;
}

int session_end(session *run) {
    seat *place = run->place;
    meter_stop(&place->gauge);
    if (place->mix.order) {
        place->gauge.bytes = place->gauge.messages / place->mix.messages * place->mix.bytes;
    }
    run->part = (role){0};
    while ((run->sends_held || run->notes_waiting) && !place->error.code) session_poll(run, true);
    for (size_t i = 0; i < run->link_count; i++) {
        peer_link *link = run->links[i];
        if (link->staged) give_back(run, link->staged, size_of(run, link, link->sent));
        link->staged = NULL;
    }
    return place->error.code;
}

void session_enter_cell(session *run, size_t link_state_size) {
    const seat *place = run->place;
    run->copy_max = MIN(run->place->params.batch > 1 ? BATCHED_COPY_MAX : COPY_MAX, run->eager_max);
    run->largest = place->mix.order ? deck_largest_below(&place->mix, SIZE_MAX) : place->size;
    run->small_limit = place->mix.order ? (size_t)getpagesize() : 0;
    run->unregistered = (xp_error){0};
    for (size_t i = 0; i < run->link_count; i++) {
        run->links[i]->state = link_state_size ? must_calloc(1, link_state_size) : NULL;
    }
}

void session_leave_cell(session *run) {
    for (size_t i = 0; i < run->link_count; i++) free(run->links[i]->state);
    unregister(run);
    buffers_close(&run->out_small.set);
    buffers_close(&run->out.set);
    buffers_close(&run->in.set);
}
