/* All ranks meet at rank 0, and serve their peers while they wait. */
#include "bench/patterns/session_setup.h"

void session_on_barrier(session *run, note_kind kind, note body) {
    run->met++;
    if (kind == NOTE_RELEASE) run->word = body.a;
}

/* The order turns, so that no rank is always the first to go on. */
static void release(session *run, uint64_t word) {
    const uint32_t others = run->place->ranks - 1;
    const uint64_t first = run->meetings++ * UINT64_C(2654435761) % others;
    for (uint32_t i = 0; i < others; i++) {
        session_note(run, session_link(run, 1 + (first + i) % others, 0), NOTE_RELEASE,
                     (note){.a = word});
    }
}

uint64_t session_barrier(session *run, uint64_t word) {
    const seat *place = run->place;
    const bool leads = place->rank == 0;
    if (!leads) session_note(run, session_link(run, 0, 0), NOTE_ARRIVE, (note){0});
    while (run->met < (leads ? place->ranks - 1 : 1) && !place->error.code) session_poll(run, true);
    if (place->error.code) return 0;
    run->met = 0;
    if (leads) release(run, word);
    return leads ? word : run->word;
}

int session_begin_together(session *run, role part) {
    if (!session_begin(run, part)) session_barrier(run, 0);
    meter_start(&run->place->gauge);
    return run->place->error.code;
}
