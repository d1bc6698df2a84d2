/* floor-tcp: one send call a message, and a spinning recv. It takes every liberty that the tcp
 * backend does (reno on loopback, no cancellation points, peeking), so that it stays the floor.
 */
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/floors/socket.h"

#define READ_MIN ((size_t)128 << 10)
#define PEEK_MAX 2048U
/* Mid-page, away from where the kernel starts its copy: see TCP_LINE in the tcp backend. */
#define SKEW 2048U
#define READS_PER_LAZY_ACK 256U

typedef struct tcp_end {
    floor_end base;
    int fd;
    size_t len; /* an empty message is one byte, as a stream has no other way to show it */
    size_t room;
    uint8_t *out;
    uint8_t *in;
    size_t written;
    size_t read;
    size_t peeked;
    uint32_t reads;
} tcp_end;

static int join(floor_end *end) {
    xp_address address = end->listens ? end->local : end->peer;
    address.v4.sin_port = 0;
    if (!end->listens) {
        const int rc = floor_hear(end, &address.v4.sin_port, sizeof address.v4.sin_port);
        return rc ? rc : floor_dial(&address, end->nonce, end->why);
    }
    const int listener = floor_listen(&address, end->why);
    if (listener < 0) return listener;
    const int rc = floor_tell(end, &address.v4.sin_port, sizeof address.v4.sin_port);
    const int fd = rc ? rc : floor_accept(listener, end->nonce, end->why);
    close(listener);
    return fd;
}

static int tcp_enter(floor_end *end) {
    tcp_end *self = (tcp_end *)end;
    *self = (tcp_end){
        .base = *end, .fd = join(end), .len = MAX(end->size, 1), .room = MAX(end->size, READ_MIN)};
    if (self->fd < 0) return self->fd;
    self->out = floor_map(end, self->len + SKEW);
    self->in = floor_map(end, self->room + SKEW);
    return end->why->code;
}

static void tcp_leave(floor_end *end) {
    const tcp_end *self = (tcp_end *)end;
    close(self->fd);
    floor_unmap(self->out, self->len + SKEW);
    floor_unmap(self->in, self->room + SKEW);
}

static size_t moved(floor_end *end, long result) {
    if (result > 0) return (size_t)result;
    if (result == 0) errno = ECONNRESET;
    if (errno != EAGAIN) xp_error_errno(end->why, "the connection to the other rank ended");
    return 0;
}

static bool tcp_send(floor_end *end) {
    tcp_end *self = (tcp_end *)end;
    self->written +=
        moved(end, syscall(SYS_sendto, self->fd, self->out + SKEW + self->written,
                           self->len - self->written, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0));
    if (self->written < self->len) return false;
    self->written = 0;
    return true;
}

static uint64_t tcp_poll(floor_end *end) {
    tcp_end *self = (tcp_end *)end;
    const int peek = !end->streams && self->len <= PEEK_MAX ? MSG_PEEK : 0;
    if (self->peeked)
        syscall(SYS_recvfrom, self->fd, self->in, self->peeked, MSG_TRUNC, NULL, NULL);
    const size_t got =
        moved(end, syscall(SYS_recvfrom, self->fd, self->in + SKEW + self->read,
                           self->room - self->read, MSG_DONTWAIT | peek, NULL, NULL));
    self->peeked = peek ? got : 0;
    if (!got) return 0;
    /* As for any two-way traffic, the kernel need not acknowledge every read. It forgets this. */
    if (end->streams && self->reads++ % READS_PER_LAZY_ACK == 0)
        setsockopt(self->fd, IPPROTO_TCP, TCP_QUICKACK, &(int){0}, sizeof(int));
    const size_t whole = (self->read + got) / self->len;
    self->read = (self->read + got) % self->len;
    return whole;
}

static void tcp_describe(floor_end *end, xp_conn_info *out) {
    const tcp_end *self = (tcp_end *)end;
    struct tcp_info info = {0};
    getsockopt(self->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    getsockopt(self->fd, IPPROTO_TCP, TCP_CONGESTION, out->detail,
               &(socklen_t){sizeof out->detail - 1});
    out->mtu = info.tcpi_pmtu;
    xp_address_route(&end->local, &end->peer, out->device);
}

const floor_wire floor_tcp = {.size = sizeof(tcp_end),
                              .enter = tcp_enter,
                              .leave = tcp_leave,
                              .send = tcp_send,
                              .poll = tcp_poll,
                              .describe = tcp_describe};
