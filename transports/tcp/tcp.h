/* The tcp backend. The byte stream is units back to back; a large payload follows its offer at
 * once, so a receiver that has not answered simply stops reading.
 *
 * Data moves by syscall(): libc's wrappers are cancellation points, which cost two atomic
 * operations a call in a program with threads. */
#ifndef XPORT_TRANSPORTS_TCP_TCP_H
#define XPORT_TRANSPORTS_TCP_TCP_H

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/socket.h"

/* Some processors copy 20 times slower to a place in a page that is 1 to 31 bytes past the
 * source's, and the kernel often starts its copy at the start of a page. So what precedes a long
 * body is padded to a cache line, and we read into the start of a page. */
#define TCP_LINE 64U
#define TCP_PAGE 4096U
#define TCP_OFFER_SIZE TCP_LINE

typedef enum tcp_congestion { TCP_CONGESTION_SYSTEM, TCP_CONGESTION_RENO } tcp_congestion;

typedef struct tcp_settings {
    uint64_t congestion;
    uint64_t socket_buffer;
} tcp_settings;

/* Bytes [head, tail) of `data` are waiting. */
typedef struct tcp_buffer {
    uint8_t *data;
    size_t head;
    size_t tail;
} tcp_buffer;

typedef struct tcp_op {
    xp_op base;
    struct tcp_op *next;
    size_t staged_before; /* staged bytes between the previous payload and this one */
    size_t written;
} tcp_op;

typedef struct tcp_conn {
    xp_conn base;
    xp_watch watch;

    tcp_buffer in;
    xp_op *filling; /* the receive that the stream is filling */
    size_t filled;
    bool payload_next;     /* an offer has been read, and not yet its payload */
    bool after_large;      /* the next unit is probably a large offer too */
    bool wrote;            /* since the latest read */
    size_t last_read;      /* in bytes */
    size_t unit_bytes_max; /* how far into `in` units have reached */
    size_t peeked;         /* bytes that we have read and the socket still holds */
    xp_list parked;        /* in tcp_ctx.parked while we do not read */
    int unread;            /* bytes in the socket at the last tcp_silent() */

    tcp_buffer out; /* what the socket would not take, and the headers of queued payloads */
    tcp_op *first;
    tcp_op *last;
    size_t staged_after; /* staged bytes behind the last payload */
    bool full;           /* waiting for EPOLLOUT */
    xp_list deferred;    /* in tcp_ctx.deferred while offers wait for more to join them */
} tcp_conn;

typedef struct tcp_ctx {
    xp_ctx base;
    xp_listener listener;
    size_t buffer_size;
    /* While one connection has all the traffic, a spinning context reads it directly and takes it
     * out of the epoll set, which spares a system call here and a wake-up call at the sender. */
    tcp_conn *hot;
    const tcp_conn *last_read;
    uint32_t streak;
    uint32_t polls;
    uint32_t sockets;
    uint32_t full_sockets;
    xp_list parked;
    xp_list deferred;
    uint64_t reads;
    uint64_t writes;
} tcp_ctx;

static inline tcp_ctx *tcp_ctx_of(const tcp_conn *conn) {
    return (tcp_ctx *)conn->base.ctx;
}

static inline void tcp_buffer_compact(tcp_buffer *buffer) {
    buffer->tail -= buffer->head;
    if (buffer->tail) memmove(buffer->data, buffer->data + buffer->head, buffer->tail);
    buffer->head = 0;
}

extern const char *const tcp_congestion_names[];

/* socket.c */
int tcp_check_congestion(xp_ctx *ctx);
int tcp_listen(xp_ctx *base, xp_address *address);
int tcp_connect(xp_conn *base);
void tcp_disconnect(xp_conn *base);
bool tcp_silent(xp_conn *base);
int tcp_describe(xp_conn *base, xp_conn_info *out);
void tcp_rewatch(tcp_conn *conn);
int tcp_lost(tcp_conn *conn, int code);

/* write.c */
int tcp_send(xp_conn *base, xp_header header, const void *body, xp_op *op);
int tcp_offer(xp_conn *base, xp_header header, xp_op *op, bool more);
void tcp_flush(tcp_conn *conn);

/* read.c */
int tcp_fetch(xp_conn *base, xp_op *op, const uint8_t *ticket, size_t ticket_len);
void tcp_discard_peeked(tcp_conn *conn);
bool tcp_read(tcp_conn *conn);
bool tcp_wants_bytes(const tcp_conn *conn);

/* tcp.c */
void tcp_note_traffic(tcp_conn *conn);

#endif
