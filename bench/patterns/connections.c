/* Connects a rank to its peers, and learns who is at the end of each connection. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/limit.h"
#include "bench/base/must.h"
#include "bench/patterns/session_setup.h"
#include "core/error.h"

/* HELLO bounces this often, so that both ends time a round trip on a settled connection. */
#define HELLO_BOUNCES 6

int session_fail(session *run) {
    if (!run->place->error.code) run->place->error = *xp_last_error(run->ctx);
    return run->place->error.code;
}

static peer_link **slot_of(const session *run, uint64_t peer, uint64_t index) {
    if (!run->links || peer >= run->place->ranks || index >= run->place->params.peers) return NULL;
    return run->first_link[peer] == SIZE_MAX ? NULL : &run->links[run->first_link[peer] + index];
}

peer_link *session_link(const session *run, uint64_t peer, uint64_t index) {
    peer_link **slot = slot_of(run, peer, index);
    return slot ? *slot : NULL;
}

static peer_link *add_link(session *run) {
    peer_link *link = must_calloc(1, sizeof *link);
    *link = (peer_link){.peer = NO_RANK, .rtt_ns = UINT64_MAX, .next = run->all};
    run->all = link;
    return link;
}

static bool seat_link(session *run, peer_link *link, uint64_t peer, uint64_t index) {
    peer_link **slot = slot_of(run, peer, index);
    if (!slot || *slot) return false;
    *slot = link;
    link->peer = (uint32_t)peer;
    link->index = (uint32_t)index;
    run->links_open++;
    return true;
}

static void say_hello(session *run, peer_link *link, uint64_t bounce) {
    link->hello_ns = clock_now();
    session_note(run, link, NOTE_HELLO,
                 (note){(uint64_t)run->place->rank << 32 | link->index, bounce});
}

void session_on_hello(session *run, peer_link *link, note body) {
    if (link->peer != NO_RANK) {
        link->rtt_ns = MIN(link->rtt_ns, clock_now() - link->hello_ns);
    } else if (!seat_link(run, link, body.a >> 32, (uint32_t)body.a)) {
        xp_disconnect(link->conn, XP_ABORT);
        return;
    }
    if (body.b < HELLO_BOUNCES) say_hello(run, link, body.b + 1);
    if (body.b + 1 >= HELLO_BOUNCES) run->links_up++;
}

static void on_connected(session *run, peer_link *link) {
    xp_conn_info info;
    if (xp_describe(link->conn, &info) == 0) run->eager_max = MIN(run->eager_max, info.eager_max);
    if (link->peer != NO_RANK) say_hello(run, link, 1);
}

static void on_closed(session *run, peer_link *link, const xp_event *event) {
    link->conn = NULL;
    link->blocked = true;
    if (link->peer == NO_RANK) return;
    run->links_open--;
    if (!run->place->error.code) run->place->lost_peer = link->peer;
    xp_error_set(seat_why(run->place), event->status ? event->status : -ECONNRESET,
                 "the connection to rank %" PRIu32 " ended: %s", link->peer,
                 event->status ? event->cause : "it was closed early");
}

void session_on_connection(session *run, const xp_event *event) {
    peer_link *link = event->conn_user;
    if (event->type == XP_EVENT_REQUEST) {
        link = add_link(run);
        link->conn = event->conn;
        if (xp_accept(event->conn, link)) xp_disconnect(event->conn, XP_ABORT);
    } else if (event->type == XP_EVENT_CONNECTED) {
        on_connected(run, link);
    } else if (link) {
        on_closed(run, link, event);
    }
}

static int dial(session *run, uint32_t peer, const json_t *addresses) {
    char key[16];
    snprintf(key, sizeof key, "%" PRIu32, peer);
    for (uint64_t index = 0; index < run->place->params.peers; index++) {
        peer_link *link = add_link(run);
        if (xp_connect(run->ctx, get_text(addresses, key), link, &link->conn)) {
            return seat_suspect(run->place, peer, session_fail(run));
        }
        seat_link(run, link, peer, index);
    }
    return 0;
}

/* A listener that is out of descriptors raises no event, and one that refuses a peer for it frees
 * some again. So this sleeps outside the library, and looks after every step. */
static void await_links(session *run) {
    seat *place = run->place;
    while (run->links_up < run->link_count && !place->error.code) {
        const int fd = xp_arm(run->ctx);
        if (fd >= 0) poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
        if (fd < 0 && fd != -EAGAIN) session_fail(run);
        session_poll(run, false);
        if (limit_check_descriptors(&place->error)) place->lost_peer = NO_RANK;
    }
}

int session_connect(session *run, topology *linked, const json_t *addresses) {
    seat *place = run->place;
    run->eager_max = SIZE_MAX;
    run->first_link = must_calloc(place->ranks, sizeof *run->first_link);
    for (uint32_t peer = 0; peer < place->ranks; peer++) {
        const bool wanted = topology_joins(linked, place->rank, peer, place->ranks);
        run->first_link[peer] = wanted ? run->link_count : SIZE_MAX;
        if (wanted) run->link_count += place->params.peers;
    }
    run->links = must_calloc(run->link_count, sizeof(peer_link *));
    for (uint32_t peer = 0; peer < place->rank && !place->error.code; peer++) {
        if (run->first_link[peer] != SIZE_MAX) dial(run, peer, addresses);
    }
    await_links(run);
    return place->error.code;
}

void session_close(session *run) {
    for (const peer_link *link = run->all; link; link = link->next) {
        if (link->conn) xp_disconnect(link->conn, 0);
    }
    run->place->params.wait = WAIT_SLEEP;
    while (run->links_open) {
        run->place->error.code = 0; /* connections are meant to end now */
        session_poll(run, true);
    }
    xp_close(run->ctx);
    while (run->all) {
        peer_link *link = run->all;
        run->all = link->next;
        free(link);
    }
    free(run->links);
    free(run->first_link);
}
