/* What a pattern is written on: one rank's connections, and messages of the size or mix measured,
 * with the buffer policy, payload access and wait mode applied alike for every backend. */
#ifndef XPORT_BENCH_PATTERNS_SESSION_H
#define XPORT_BENCH_PATTERNS_SESSION_H

#include "bench/measure/buffers.h"
#include "bench/measure/seat.h"
#include "core/xport.h"

/* Notes travel in order with the payload, and are not counted as messages. One that has to wait
 * for room is replaced by a later one of its kind; waiting notes leave in this order. */
typedef enum note_kind {
    NOTE_HELLO, /* the session's own */
    NOTE_READY,
    NOTE_ARRIVE,
    NOTE_RELEASE,
    NOTE_GRANT, /* for patterns */
    NOTE_END,
    NOTE_DONE,
    NOTE_KINDS,
} note_kind;

typedef struct note {
    uint64_t a;
    uint64_t b;
} note;

/* One connection to another rank. */
typedef struct peer_link {
    xp_conn *conn;     /* NULL once closed */
    uint64_t sent;     /* messages in this pass */
    uint64_t received; /* likewise */
    uint64_t rtt_ns;   /* of the idle connection */
    uint32_t peer;
    uint32_t index; /* among the connections to that peer */
    void *state;    /* the pattern's: zeroed for each cell, and kept from warm-up to timed pass */

    /* The rest is the session's own. */
    bool blocked;
    bool offered; /* `offer` waits for a buffer */
    uint64_t offer;
    size_t offer_len;
    void *staged; /* filled, and refused for lack of room */
    unsigned notes_waiting;
    note notes[NOTE_KINDS];
    uint64_t hello_ns;
    struct peer_link *next;
} peer_link;

typedef struct session session;

/* A rank's part in one pass. The hooks are optional. They run inside session_poll(), and with
 * several links may run before session_begin() has returned. */
typedef struct role {
    bool sends;
    bool receives;
    void (*on_message)(session *run, peer_link *link, const void *data);
    void (*on_note)(session *run, peer_link *link, note_kind kind, note body);
    void *state;
    /* Writes each message. The pattern then does its own checking, whatever --verify says. */
    void (*fill)(session *run, void *buffer);
} role;

typedef struct registered_buffers {
    buffers set;
    xp_mr *mr;
} registered_buffers;

struct session {
    seat *place;
    peer_link **links; /* ordered by peer, then index */
    size_t link_count;
    role part;

    /* The rest is the session's own. */
    xp_ctx *ctx;
    size_t *first_link; /* by rank; SIZE_MAX where there is none */
    peer_link *all;     /* with strays, and those that have not said who they are */
    size_t links_up;
    size_t links_open;
    size_t eager_max;
    uint64_t pass;
    size_t ready[2]; /* peers' READY notes, by the parity of their pass */
    size_t met;      /* notes that the barrier has had */
    uint64_t meetings;
    uint64_t word; /* of the latest barrier */
    size_t notes_waiting;
    size_t offers_waiting;
    size_t sends_held;
    int local_events; /* of the poll under way: SENT and WRITABLE */
    size_t copy_max;
    size_t largest;
    bool inspects; /* --touch, --verify, or a role that fills */
    registered_buffers out;
    registered_buffers in;
    /* A mix sends what is under a page from here, lest each such message take a large buffer. */
    registered_buffers out_small;
    size_t small_limit;    /* 0: nothing is sent from there */
    xp_error unregistered; /* why the buffers could not be registered */
};

/* These return 0 or place->error.code, and do nothing harmful after a failure. */

/* Waits until every peer has begun the same pass with nothing in flight, and starts the meter. */
int session_begin(session *run, role part);

/* The same, but no meter starts until all ranks have begun. Rank 0 must be linked to all. */
int session_begin_together(session *run, role part);

/* Stops the meter, and waits until the library holds no buffer. By then the pattern must have
 * received everything that was sent to this rank. */
int session_end(session *run);

/* Moves data once. With `idle`, the caller has nothing to do until an event, so it may sleep. */
int session_poll(session *run, bool idle);

/* Polls until all ranks have called it. Returns rank 0's `word`, or 0 after a failure. Rank 0 must
 * be linked to all. */
uint64_t session_barrier(session *run, uint64_t word);

/* Sends the next message; `flags` is 0 or XP_MORE. False: poll, and try again. */
bool session_send(session *run, peer_link *link, unsigned flags);

/* Whether a pass may end after so many messages one way. Always, without a mix. */
static inline bool session_whole_decks(const session *run, uint64_t messages) {
    return !run->place->mix.order || messages % run->place->mix.messages == 0;
}

void session_note(session *run, peer_link *link, note_kind kind, note body);

/* NULL if the topology has no such connection. */
peer_link *session_link(const session *run, uint64_t peer, uint64_t index);

#endif
