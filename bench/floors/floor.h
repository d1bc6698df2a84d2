/* A floor is the least code that moves messages on one wire, with none of the library in the way.
 * passes.c drives it; a control socket carries everything but the messages. */
#ifndef XPORT_BENCH_FLOORS_FLOOR_H
#define XPORT_BENCH_FLOORS_FLOOR_H

#include <stdbool.h>

#include "core/address.h"
#include "core/error.h"

#define FLOOR_SYMBOL "xp_floor" /* of a floor that is a plugin */

typedef enum floor_op { FLOOR_SEND, FLOOR_WRITE, FLOOR_READ } floor_op;

/* One end. A wire's own state follows it, zeroed. */
typedef struct floor_end {
    int control; /* blocking */
    bool listens;
    floor_op op;
    uint64_t nonce;
    xp_address local;
    xp_address peer;
    xp_error *why; /* a slot that fails fills this, which ends the process */

    /* For one cell. */
    size_t size;
    bool streams;
} floor_end;

typedef struct floor_wire {
    size_t size;
    int (*probe)(xp_error *why); /* optional: whether this host has the wire */
    int (*enter)(floor_end *end);
    void (*leave)(floor_end *end);
    /* Neither waits. send() returns whether a whole message has left, and is called until one has.
     * poll() returns how many have arrived; for READ, how many of our own have completed. */
    bool (*send)(floor_end *end);
    uint64_t (*poll)(floor_end *end);
    /* Optional: whether all that was sent is known to be in place. */
    bool (*flushed)(floor_end *end);
    void (*describe)(floor_end *end, xp_conn_info *out);
} floor_wire;

extern const floor_wire floor_tcp, floor_shm;

/* control.c. These return 0 or end->why->code. */
int floor_tell(floor_end *end, const void *bytes, size_t len);
int floor_hear(floor_end *end, void *bytes, size_t len);
/* Both ends tell, then hear in its place. */
int floor_swap(floor_end *end, void *bytes, size_t len);
/* Zeroed, populated pages, or NULL. */
void *floor_map(floor_end *end, size_t len);
void floor_unmap(void *pages, size_t len);

#endif
