/* A gate is a socket behind which a small daemon starts a fresh agent for each caller that knows
 * its token. `xport serve` is one, and so is every task but the first under mpirun.
 *
 *   caller: the token, as GATE_TOKEN_LEN bare bytes
 *   gate:   {"type": "gate", "version"}, or {"type": "refused"} and the end
 *   caller: {"type": "start", "env"}
 *
 * The agent's own conversation follows. If the agent dies, a "failed" message with "gone" ends it.
 */
#ifndef XPORT_BENCH_LAUNCH_GATE_H
#define XPORT_BENCH_LAUNCH_GATE_H

#include <netdb.h>

#include "bench/launch/launcher.h"
#include "core/address.h"

#define GATE_TOKEN_LEN 32

/* All that a caller needs to know. */
typedef struct gate_pass {
    char place[NI_MAXHOST]; /* HOST:PORT */
    char token[GATE_TOKEN_LEN + 1];
} gate_pass;

typedef enum gate_kind {
    GATE_SERVER, /* serves until a signal, and takes no environment from callers */
    GATE_TASK,   /* its first caller is a lifeline, and it serves until that one hangs up */
} gate_kind;

typedef struct gate {
    int fd;
    gate_kind kind;
    gate_pass pass;
} gate;

/* Listens on HOST:PORT, and draws a token. */
int gate_open(gate *door, gate_kind kind, const char *place, xp_error *why);

/* Closes the gate when it returns. The process must have one thread, as it forks. */
int gate_serve(gate *door, xp_error *why);

/* Connects and is admitted. -EACCES: the token is wrong. */
int gate_call(const xp_address *address, const char *token, uint64_t timeout_ns, channel *out,
              xp_error *why);

/* ---- Shared by the two sides ---- */

/* It notices a host that vanishes within a minute, and so do the sockets that it accepts. */
int gate_socket(const xp_address *address);

/* channel_receive() that waits. */
int gate_await(channel *line, uint64_t timeout_ns, json_t **out, xp_error *why);

/* In a process of its own: starts the agent of an admitted caller, and relays until either ends. */
void gate_keep(channel *caller, gate_kind kind);

#endif
