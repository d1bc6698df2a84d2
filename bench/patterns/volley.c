#include "bench/patterns/volley.h"

static void on_message(session *run, peer_link *link, const void *data) {
    (void)data;
    if (link->received % run->place->params.burst) return;
    session_note(run, link, NOTE_DONE, (note){0});
}

static void on_landed(session *run, peer_link *link, note_kind kind, note body) {
    (void)kind, (void)body;
    seat *place = run->place;
    volley *shot = link->state;
    shot->took_ns = clock_now() - shot->start_ns;
    shot->flying = false;
    histogram_add(&place->gauge.round_trips, shot->took_ns);
    meter_count(&place->gauge, place->params.burst, place->size);
}

int volley_begin(session *run, bool sends, bool receives) {
    return session_begin_together(
        run,
        (role){
            .sends = sends, .receives = receives, .on_message = on_message, .on_note = on_landed});
}

int volley_end(session *run) {
    session_barrier(run, 0);
    return session_end(run);
}

void volley_start(session *run, peer_link *link) {
    seat_compute(run->place);
    *(volley *)link->state =
        (volley){.flying = true, .unsent = run->place->params.burst, .start_ns = clock_now()};
}

bool volley_push(session *run, peer_link *link) {
    volley *shot = link->state;
    const uint64_t before = shot->unsent;
    while (shot->unsent && session_send(run, link, 0)) shot->unsent--;
    return shot->unsent < before;
}

uint64_t volley_run(session *run, peer_link *link) {
    const volley *shot = link->state;
    volley_start(run, link);
    while (shot->flying && !run->place->error.code) {
        volley_push(run, link);
        session_poll(run, true);
    }
    return shot->took_ns;
}
