/* The receiver GRANTs a window. When time is up the sender says END, and its clock runs until the
 * receiver says DONE, so that what sits in a buffer on the way is never counted as delivered. */
#include "bench/patterns/flow.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "core/error.h"

#define FIRST_WINDOW_BYTES ((uint64_t)128 << 10)
#define MESSAGE_OVERHEAD 64
#define GRANTS_A_WINDOW 4

/* A sender polls and reads the clock after a burst of at most this much. */
#define BURST_MESSAGES ((uint64_t)256)
#define BURST_BYTES ((uint64_t)256 << 10)

typedef struct link_span {
    peer_link **links;
    size_t count;
} link_span;

static uint64_t first_window(const seat *place) {
    if (place->params.window != FLAG_AUTO) return place->params.window;
    return MAX(FIRST_WINDOW_BYTES / (place->size + MESSAGE_OVERHEAD), 2);
}

/* The automatic window holds what arrives in a quarter of a round and four round trips: too much to
 * limit the rate, and little enough to drain soon on a slow link, however large its buffers are. */
static uint64_t next_window(const seat *place, const peer_link *link, uint64_t window) {
    if (place->params.window != FLAG_AUTO) return window;
    const double horizon = (double)place->params.time / 4 + 4 * (double)link->rtt_ns;
    const double elapsed = (double)(clock_now() - place->gauge.start_ns + 1);
    const double fitting = MIN((double)link->received * horizon / elapsed, 2 * (double)window);
    return MAX((uint64_t)fitting, first_window(place));
}

static uint64_t grant_step(uint64_t window) {
    return MAX(window / GRANTS_A_WINDOW, 1);
}

static void on_message(session *run, peer_link *link, const void *data) {
    (void)data;
    flow_link *flow = link->state;
    if (link->received != flow->grant_at) return;
    flow->window_in = next_window(run->place, link, flow->window_in);
    flow->grant_at += grant_step(flow->window_in);
    session_note(run, link, NOTE_GRANT, (note){link->received, flow->window_in});
}

static void on_note(session *run, peer_link *link, note_kind kind, note body) {
    size_t *directions_left = run->part.state;
    flow_link *flow = link->state;
    if (kind == NOTE_GRANT) {
        flow->window_out = body.b;
        flow->allowed = MAX(flow->allowed, body.a + body.b);
        return;
    }
    --*directions_left;
    if (kind == NOTE_DONE) {
        meter_count(&run->place->gauge, link->sent, run->place->size);
    } else if (body.a == link->received) {
        session_note(run, link, NOTE_DONE, (note){0});
    } else {
        xp_error_set(seat_why(run->place), -EBADMSG,
                     "rank %" PRIu32 " sent %" PRIu64 " messages, but %" PRIu64 " arrived",
                     link->peer, body.a, link->received);
    }
}

/* Returns whether the link could have taken more. */
static bool send_burst(session *run, peer_link *link, uint64_t burst, uint64_t end) {
    const flow_link *flow = link->state;
    const uint64_t batch = run->place->params.batch;
    /* A burst is whole batches, since the poll after it sends whatever is packed. */
    const uint64_t count = roundup(MIN(burst, grant_step(flow->window_out)), batch);
    const uint64_t allowed = MIN(flow->allowed, end);
    uint64_t in_batch = 0;
    for (uint64_t left = MIN(count, allowed - link->sent); left; left--) {
        if (++in_batch == batch || left == 1) in_batch = 0;
        if (!session_send(run, link, in_batch ? XP_MORE : 0)) return false;
        if (!in_batch) seat_compute(run->place);
    }
    return link->sent < allowed;
}

/* The first count that every link can reach, and at which together they have sent whole decks. */
static uint64_t end_of_deck(const session *run, link_span used) {
    uint64_t end = 1;
    for (size_t i = 0; i < used.count; i++) end = MAX(end, used.links[i]->sent);
    while (!session_whole_decks(run, end * used.count)) end++;
    return end;
}

static int send_until_deadline(session *run, link_span used) {
    const seat *place = run->place;
    const uint64_t most = place->params.compute ? 1 : BURST_MESSAGES;
    const uint64_t burst = MAX(MIN(BURST_BYTES / (place->size + 1), most), 1);
    uint64_t end = UINT64_MAX;
    for (size_t first = 0;; first++) {
        bool busy = false;
        bool ended = true;
        for (size_t i = 0; i < used.count; i++) {
            peer_link *link = used.links[(first + i) % used.count];
            busy |= send_burst(run, link, burst, end);
            ended &= link->sent == end;
        }
        if (ended) return place->error.code;
        const int rc = session_poll(run, !busy);
        if (rc) return rc;
        if (end != UINT64_MAX || clock_now() < place->gauge.deadline_ns) continue;
        if (!place->mix.order) return 0;
        end = end_of_deck(run, used);
    }
}

/* Both ends know the window that the warm-up ended with, so a pass starts at full speed. */
static void restart(const seat *place, flow_link *flow) {
    if (!flow->window_in) flow->window_in = flow->window_out = first_window(place);
    flow->allowed = flow->window_out;
    flow->grant_at = grant_step(flow->window_in);
}

static int pass_over(session *run, link_span used, bool sends, bool receives,
                     int (*begin)(session *, role)) {
    /* The clock covers both directions, lest two that take turns be counted as simultaneous. */
    size_t directions_left = ((size_t)sends + (size_t)receives) * used.count;
    for (size_t i = 0; i < used.count; i++) restart(run->place, used.links[i]->state);
    int rc = begin(run, (role){sends, receives, on_message, on_note, &directions_left, NULL});
    if (!rc && sends) rc = send_until_deadline(run, used);
    for (size_t i = 0; !rc && sends && i < used.count; i++) {
        session_note(run, used.links[i], NOTE_END, (note){.a = used.links[i]->sent});
    }
    while (!rc && directions_left) rc = session_poll(run, true);
    return session_end(run);
}

int flow_pass(session *run, bool sends, bool receives) {
    return pass_over(run, (link_span){run->links, run->link_count}, sends, receives, session_begin);
}

int flow_pass_with(session *run, uint32_t peer, bool sends, bool receives) {
    link_span used = {run->links, 0};
    if (peer != NO_RANK) {
        while ((*used.links)->peer != peer) used.links++;
        used.count = run->place->params.peers;
    }
    return pass_over(run, used, sends, receives, session_begin_together);
}
