#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bench/base/must.h"
#include "bench/measure/payload.h"
#include "bench/patterns/session_setup.h"
#include "core/error.h"

/* Up to here a copy costs less than a SENT event. Above, a backend is free to avoid the copy. */
#define COPY_MAX ((size_t)1024)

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

static bool stage(session *run, peer_link *link) {
    seat *place = run->place;
    if (buffers_take(&run->out.set, &link->staged, seat_why(place))) return false;
    if (run->part.fill) {
        run->part.fill(run, link->staged);
    } else if (place->params.verify) {
        payload_fill(link->staged, place->size,
                     stream_key(run, place->rank, link->peer, link->index), link->sent);
    } else if (run->inspects) {
        memset(link->staged, (uint8_t)link->sent, place->size);
    }
    return true;
}

bool session_send(session *run, peer_link *link, unsigned flags) {
    if (link->blocked) return false;
    const bool shared = run->out.set.shared;
    if (!shared && !link->staged && !stage(run, link)) return false;
    void *buffer = shared ? run->out.set.region : link->staged;
    const int rc =
        xp_send(link->conn, buffer, run->place->size, run->out.mr, flags | run->copy_flag, buffer);
    if (!session_taken(run, link, rc)) return false;
    link->sent++;
    link->staged = NULL;
    if (!run->copy_flag) {
        run->sends_held++;
    } else if (!shared) {
        buffers_give(&run->out.set, buffer);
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

static bool expected(const session *run, const peer_link *link, size_t len) {
    return len == run->place->size && run->part.receives && link->peer != NO_RANK;
}

static void inspect(session *run, const peer_link *link, const void *data) {
    seat *place = run->place;
    if (!place->params.verify) {
        payload_read(data, place->size);
        return;
    }
    const size_t offset = payload_check(
        data, place->size, stream_key(run, link->peer, place->rank, link->index), link->received);
    if (offset == place->size) return;
    xp_error_set(seat_why(place), -EBADMSG,
                 "verify: message %" PRIu64 " from rank %" PRIu32 " differs at offset %zu of %zu",
                 link->received, link->peer, offset, place->size);
}

static void on_payload(session *run, peer_link *link, const void *data, size_t len) {
    if (!expected(run, link, len)) {
        reject(run, link, len);
        return;
    }
    if (run->inspects && !run->part.fill) inspect(run, link, data);
    link->received++;
    if (run->part.on_message) run->part.on_message(run, link, data);
}

static void on_message(session *run, peer_link *link, const void *data, size_t len) {
    if (len != NOTE_SIZE || !notes_take(run, link, data)) on_payload(run, link, data, len);
}

static void answer_offer(session *run, peer_link *link) {
    void *buffer = NULL;
    if (!link->conn || buffers_take(&run->in.set, &buffer, seat_why(run->place))) return;
    link->offered = false;
    run->offers_waiting--;
    const int rc = xp_recv(link->conn, link->offer, buffer, run->place->size, run->in.mr, buffer);
    if (rc && rc != -EPIPE) session_fail(run);
}

static void on_offer(session *run, peer_link *link, const xp_event *event) {
    if (event->len == NOTE_SIZE) {
        char *copy = must_calloc(1, NOTE_SIZE);
        if (xp_recv(link->conn, event->offer, copy, NOTE_SIZE, NULL, copy + NOTE_TAG)) free(copy);
        return;
    }
    if (!expected(run, link, event->len)) {
        reject(run, link, event->len);
        return;
    }
    link->offer = event->offer;
    link->offered = true;
    run->offers_waiting++;
    answer_offer(run, link);
}

static bool is_tagged(const xp_event *event) {
    return (uintptr_t)event->user & NOTE_TAG;
}

static void on_sent(session *run, const xp_event *event) {
    run->sends_held--;
    if (is_tagged(event)) {
        free((char *)event->user - NOTE_TAG);
    } else {
        buffers_give(&run->out.set, event->user);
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
    buffers_give(&run->in.set, event->user);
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
        link->blocked = false;
        notes_flush(run, link);
    } else {
        session_on_connection(run, event);
    }
}

int session_poll(session *run, bool idle) {
    seat *place = run->place;
    const bool sleeps = idle && place->params.wait != WAIT_SPIN && !place->error.code;
    const int events = xp_poll(run->ctx, on_event, run, sleeps ? -1 : 0);
    if (events > 0) seat_advance(place);
    return events < 0 ? session_fail(run) : place->error.code;
}

/* ---- Cells and passes ---- */

static void unregister(registered_buffers *side) {
    if (side->mr) xp_deregister(side->mr);
    side->mr = NULL;
}

/* Under a low locked-memory limit neither side stays registered, which leaves the library room to
 * pin for each call. The record says so. */
static int provide(session *run, registered_buffers *side) {
    seat *place = run->place;
    const buffer_policy policy = (buffer_policy)place->params.buffers;
    if (side->set.slots) return 0;
    const int rc = buffers_open(&side->set, policy, place->size, run->inspects, seat_why(place));
    if (rc || policy == BUFFERS_FRESH || run->unregistered.code) return rc;
    if (xp_register(run->ctx, side->set.region, side->set.region_len, &side->mr)) {
        run->unregistered = *xp_last_error(run->ctx);
        unregister(&run->out);
        unregister(&run->in);
    }
    return 0;
}

int session_begin(session *run, role part) {
    seat *place = run->place;
    run->inspects = place->params.touch || place->params.verify || part.fill;
    if (part.sends) provide(run, &run->out);
    if (part.receives && place->size > run->eager_max) provide(run, &run->in);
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
    run->part = (role){0};
    while ((run->sends_held || run->notes_waiting) && !place->error.code) session_poll(run, true);
    for (size_t i = 0; i < run->link_count; i++) {
        if (run->links[i]->staged) buffers_give(&run->out.set, run->links[i]->staged);
        run->links[i]->staged = NULL;
    }
    return place->error.code;
}

void session_enter_cell(session *run, size_t link_state_size) {
    const seat *place = run->place;
    run->copy_flag = place->size <= MIN(COPY_MAX, run->eager_max) ? XP_COPY : 0;
    run->unregistered = (xp_error){0};
    for (size_t i = 0; i < run->link_count; i++) {
        run->links[i]->state = link_state_size ? must_calloc(1, link_state_size) : NULL;
    }
}

void session_leave_cell(session *run) {
    for (size_t i = 0; i < run->link_count; i++) free(run->links[i]->state);
    unregister(&run->out);
    unregister(&run->in);
    buffers_close(&run->out.set);
    buffers_close(&run->in.set);
}
