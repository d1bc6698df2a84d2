/* The few words that ranks exchange beside their payload. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/must.h"
#include "bench/patterns/session_setup.h"

/* A note is the launch's nonce, which no payload holds, then its kind and body. */
typedef uint64_t note_words[NOTE_SIZE / sizeof(uint64_t)];

static bool send_note(session *run, peer_link *link, unsigned kind) {
    const note_words words = {htole64(run->place->nonce), htole64(kind),
                              htole64(link->notes[kind].a), htole64(link->notes[kind].b)};
    if (run->eager_max >= NOTE_SIZE) {
        return session_taken(run, link, xp_send(link->conn, words, NOTE_SIZE, NULL, XP_COPY, NULL));
    }
    char *copy = memcpy(must_calloc(1, NOTE_SIZE), words, NOTE_SIZE);
    if (session_taken(run, link, xp_send(link->conn, copy, NOTE_SIZE, NULL, 0, copy + NOTE_TAG))) {
        run->sends_held++;
        return true;
    }
    free(copy);
    return false;
}

void notes_flush(session *run, peer_link *link) {
    while (link->notes_waiting && !link->blocked) {
        const unsigned kind = (unsigned)__builtin_ctz(link->notes_waiting);
        if (!send_note(run, link, kind)) return;
        link->notes_waiting &= ~(1U << kind);
        run->notes_waiting--;
    }
}

void session_note(session *run, peer_link *link, note_kind kind, note body) {
    if (!(link->notes_waiting & 1U << kind)) run->notes_waiting++;
    link->notes_waiting |= 1U << kind;
    link->notes[kind] = body;
    notes_flush(run, link);
}

/* A peer may be one pass ahead, but sends nothing in it until it has our own READY. */
static void on_ready(session *run, uint64_t pass) {
    if (++run->ready[pass % 2] == run->link_count && pass == run->pass) {
        meter_start(&run->place->gauge);
    }
}

bool notes_take(session *run, peer_link *link, const void *data) {
    note_words words;
    memcpy(words, data, sizeof words);
    const uint64_t kind = le64toh(words[1]);
    if (le64toh(words[0]) != run->place->nonce || kind >= NOTE_KINDS) return false;
    const note body = {le64toh(words[2]), le64toh(words[3])};
    if (kind == NOTE_HELLO) {
        session_on_hello(run, link, body);
    } else if (link->peer == NO_RANK) {
        return false;
    } else if (kind == NOTE_READY) {
        on_ready(run, body.a);
    } else if (kind == NOTE_ARRIVE || kind == NOTE_RELEASE) {
        session_on_barrier(run, (note_kind)kind, body);
    } else if (run->part.on_note) {
        run->part.on_note(run, link, (note_kind)kind, body);
    }
    return true;
}
