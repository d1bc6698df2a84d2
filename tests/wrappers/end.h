/* One end of a connection, as a careful application would keep it. It owns the buffers, retries
 * only after WRITABLE, and checks each event against xport.h; a breach becomes the rig's fault. */
#ifndef XPORT_TESTS_WRAPPERS_END_H
#define XPORT_TESTS_WRAPPERS_END_H

#include "tests/wrappers/parcel.h"
#include "tests/wrappers/rig.h"

typedef struct end_message {
    size_t len;
    uint64_t hash; /* once it is sent or received */
    unsigned flags;
} end_message;

typedef struct end_log {
    end_message *items;
    size_t count;
    size_t cap;
} end_log;

typedef struct rig_end {
    /* A test may set these. */
    bool registered;  /* register each buffer, rather than pass NULL */
    bool hold_offers; /* an OFFER awaits end_answer() */
    void (*hook)(void *arg, const xp_event *event); /* runs last in the handler */
    void *hook_arg;

    /* What has happened. */
    rig_node *node;
    xp_conn *conn; /* NULL from CLOSED on */
    xp_conn_info info;
    bool connected;
    bool closed;
    int status;               /* of CLOSED */
    char cause[XP_ERROR_MAX]; /* of CLOSED */
    end_log outbox;           /* given to end_send() */
    size_t posted;            /* how many of those xp_send() has taken */
    end_log inbox;
    bool blocked; /* between -EAGAIN and WRITABLE */
    bool paused;
    bool offered; /* `offer` and `offer_len` await an answer */
    uint64_t offer;
    size_t offer_len;
    size_t events[XP_EVENT_CLOSED + 1]; /* counts, by type */
    size_t failed;                      /* operations that ended with an error */
    bool gap;                           /* one of them was a receive */
    parcel_queue sending;
    parcel_queue receiving;
    bool named; /* the library has this as `conn_user` */
    struct rig_end *next;
} rig_end;

/* If xp_connect() itself fails, the end is closed already, with that error. */
rig_end *end_connect(rig_node *node, const char *address);
void end_accept(rig_end *self);

/* Sends now, or in order once the connection is open and writable. */
void end_send(rig_end *self, size_t len, unsigned flags);
void end_answer(rig_end *self);
void end_pause(rig_end *self, bool paused);

/* For the rig. end_free() comes after xp_close(). */
void end_handle(rig_node *node, const xp_event *event);
void end_free(rig_end *self);

#endif
