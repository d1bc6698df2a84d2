/* Rank 0 sends, rank 1 answers. Both send from the handler, the soonest that they can. */
#include "bench/patterns/pattern.h"

typedef struct rally {
    peer_link *owed; /* a send that found no room */
    size_t turn;     /* the connections are used in turn */
    uint64_t last_ns;
    bool last; /* the message in flight is the last */
    bool to_serve;
    bool over;
} rally;

static void hit(session *run, rally *state, peer_link *link) {
    state->owed = session_send(run, link, 0) ? NULL : link;
}

static void on_ping(session *run, peer_link *link, const void *data) {
    (void)data;
    hit(run, run->part.state, link);
}

/* A sample runs from one send to the next, so the clock is read while the message flies, and adds
 * nothing to the trip. The last trip has no send after it, and gives no sample. */
static void on_pong(session *run, peer_link *link, const void *data) {
    (void)link, (void)data;
    rally *state = run->part.state;
    meter *gauge = &run->place->gauge;
    meter_count(gauge, 2, run->place->size);
    state->over = state->last;
    if (state->over) return;
    if (++state->turn == run->link_count) state->turn = 0;
    hit(run, state, run->links[state->turn]);
    const uint64_t now = clock_now();
    histogram_add(&gauge->round_trips, now - state->last_ns);
    state->last_ns = now;
    state->last = !meter_wants_trip(gauge, now, gauge->round_trips.count);
}

/* With --compute or a mix the serves come from the loop, and a sample runs from a send to its
 * answer, so that every trip gives one. */
static void on_late_pong(session *run, peer_link *link, const void *data) {
    (void)link, (void)data;
    rally *state = run->part.state;
    meter *gauge = &run->place->gauge;
    const uint64_t now = clock_now();
    meter_count(gauge, 2, run->place->size);
    histogram_add(&gauge->round_trips, now - state->last_ns);
    state->over = !meter_wants_trip(gauge, now, gauge->round_trips.count) &&
                  session_whole_decks(run, gauge->round_trips.count);
    state->to_serve = true;
    state->turn = (state->turn + 1) % run->link_count;
}

static void serve(session *run, rally *state) {
    seat_compute(run->place);
    state->to_serve = false;
    state->last_ns = clock_now();
    hit(run, state, run->links[state->turn]);
}

static void on_end(session *run, peer_link *link, note_kind kind, note body) {
    (void)link, (void)body;
    rally *state = run->part.state;
    state->over = kind == NOTE_END;
}

static int pingpong_pass(session *run) {
    const bool serves = run->place->rank == 0;
    rally state = {.to_serve = serves};
    role part = {true, true, on_ping, on_end, &state, NULL};
    const bool late = run->place->params.compute || run->place->mix.order;
    if (serves) part.on_message = late ? on_late_pong : on_pong;
    int rc = session_begin(run, part);
    while (!rc && !state.over) {
        if (state.to_serve) serve(run, &state);
        rc = session_poll(run, true);
        if (state.owed) hit(run, &state, state.owed);
    }
    if (serves) session_note(run, run->links[0], NOTE_END, (note){0});
    return session_end(run);
}

const pattern pingpong_pattern = {
    .name = "pingpong",
    .help = "one message at a time, there and back: latency",
    .ranks_max = 2,
    .mixes = true,
    .linked = topology_all,
    .pass = pingpong_pass,
};
