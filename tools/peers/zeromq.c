/* zeromq push|pull PORT BYTES: a stream on loopback, sent and received as libzmq's own remote_thr
 * and local_thr do. The puller prints messages a second; the pusher runs until it is ended. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#include "bench/base/clock.h"
#include "bench/base/must.h"

#define WAIT_MS 5000
#define WARMUP_NS (25 * XP_MILLISECOND)
#define TIMED_NS (100 * XP_MILLISECOND)
#define MESSAGES_A_LOOK 256 /* at the clock */

static void check(int result) {
    if (result >= 0) return;
    fprintf(stderr, "zeromq: %s\n", zmq_strerror(zmq_errno()));
    exit(STATUS_FAILED);
}

static void push(void *socket, size_t size) {
    for (;;) {
        zmq_msg_t message;
        check(zmq_msg_init_size(&message, size));
        check(zmq_msg_send(&message, socket, 0));
    }
}

static double pull(void *socket, uint64_t duration) {
    zmq_msg_t message;
    check(zmq_msg_init(&message));
    check(zmq_msg_recv(&message, socket, 0));
    const uint64_t start = clock_now();
    uint64_t count = 0;
    uint64_t elapsed = 0;
    for (; elapsed < duration; elapsed = clock_now() - start, count += MESSAGES_A_LOOK) {
        for (int i = 0; i < MESSAGES_A_LOOK; i++) check(zmq_msg_recv(&message, socket, 0));
    }
    check(zmq_msg_close(&message));
    return (double)count * 1e9 / (double)elapsed;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: zeromq push|pull PORT BYTES\n", stderr);
        return STATUS_USAGE;
    }
    const bool pushes = !strcmp(argv[1], "push");
    const int wait_ms = WAIT_MS;
    char address[64];
    snprintf(address, sizeof address, "tcp://127.0.0.1:%s", argv[2]);
    void *socket = must(zmq_socket(must(zmq_ctx_new()), pushes ? ZMQ_PUSH : ZMQ_PULL));
    check(zmq_setsockopt(socket, pushes ? ZMQ_SNDTIMEO : ZMQ_RCVTIMEO, &wait_ms, sizeof wait_ms));
    check(pushes ? zmq_bind(socket, address) : zmq_connect(socket, address));
    if (pushes) push(socket, strtoul(argv[3], NULL, 10));
    pull(socket, WARMUP_NS);
    printf("%.0f\n", pull(socket, TIMED_NS));
    return STATUS_FINE;
}
