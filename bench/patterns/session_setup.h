/* The agent's side of a session; patterns do not need it. */
#ifndef XPORT_BENCH_PATTERNS_SESSION_SETUP_H
#define XPORT_BENCH_PATTERNS_SESSION_SETUP_H

#include "bench/patterns/pattern.h"

/* Takes over the library's latest error, unless there was a failure before. */
int session_fail(session *run);

/* Makes params.peers connections to each rank that `linked` names. `addresses` maps the lower of
 * those ranks, in decimal, to where they listen; the higher ones dial us. */
int session_connect(session *run, topology *linked, const json_t *addresses);

/* Drains and closes the connections, and frees everything. */
void session_close(session *run);

/* Around the passes of one cell. */
void session_enter_cell(session *run, size_t link_state_size);
void session_leave_cell(session *run);

/* ---- Between the session's own files ---- */

#define NOTE_SIZE ((size_t)32)

/* Where eager_max is below NOTE_SIZE a note needs memory of its own. Its operation's `user` is that
 * address plus this, which no payload buffer's is. */
#define NOTE_TAG 1U

/* Whether xp_send() took the message; if not, the link is blocked. */
bool session_taken(session *run, peer_link *link, int rc);

void notes_flush(session *run, peer_link *link);

/* False if these NOTE_SIZE bytes are not a note. */
bool notes_take(session *run, peer_link *link, const void *data);

void session_on_connection(session *run, const xp_event *event);
void session_on_barrier(session *run, note_kind kind, note body);
void session_on_hello(session *run, peer_link *link, note body);

#endif
