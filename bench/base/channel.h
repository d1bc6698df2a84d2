/* The byte stream between the coordinator and one agent: JSON objects, each behind a 32-bit
 * big-endian length. */
#ifndef XPORT_BENCH_BASE_CHANNEL_H
#define XPORT_BENCH_BASE_CHANNEL_H

#include <jansson.h>

#include "core/xport.h"

/* Both ends must be of one version; the number changes with the conversation. */
#define CHANNEL_VERSION (XP_VERSION "/1")
#define CHANNEL_FRAME_MAX (4U << 20)
#define CHANNEL_BANNER_MAX (64U << 10)

typedef struct channel {
    int in; /* may equal `out` */
    int out;
    uint8_t prefix[4];
    char *body;         /* of the frame that is arriving */
    size_t have;        /* bytes of that frame so far, with its prefix */
    size_t banner_left; /* text that a login may still print before the first frame; then 0 */
} channel;

/* Takes the descriptors, and makes them non-blocking. */
void channel_open(channel *line, int in, int out);
void channel_close(channel *line);

/* Borrows `message`. The process must ignore SIGPIPE. */
int channel_send(channel *line, const json_t *message, uint64_t timeout_ns, xp_error *why);

/* Never waits, and never reads past a frame. -EAGAIN: it is not whole yet. -EPIPE: the end. */
int channel_receive(channel *line, json_t **out, xp_error *why);

/* An agent that has not been heard for several beats is stopped, not slow. */
uint64_t channel_beat_ns(uint64_t timeout_ns);

/* How long the coordinator waits, so that it is done within the timeout of a fault: it may learn of
 * the last progress a beat late, and it keeps another beat for cleaning up. */
uint64_t channel_patience_ns(uint64_t timeout_ns);

#endif
