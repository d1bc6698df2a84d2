/* An 8-byte ping-pong for callgrind, which dumps one profile for each block of messages. */
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include "bench/instructions/pair.h"

enum { BLOCK = 1024, BLOCKS = 3, TRIES = 12, WARM_UP = 256, REAP_EVERY = 128, PAUSE_US = 100 };

uint64_t pair_received;

void pair_pause(void) {
    usleep(PAUSE_US);
}

/* False if the message was not there at the first poll. */
static bool pass(const pair *ends, int from) {
    const uint64_t message = 1;
    const uint64_t expected = pair_received + message;
    ends->send(from, &message);
    for (int polls = 0; polls < PAIR_POLLS_MAX; polls++) {
        pair_pause();
        ends->poll(!from);
        if (pair_received == expected) return polls == 0;
    }
    errx(1, "message %" PRIu64 " did not arrive exactly once", expected);
}

static bool volley(const pair *ends, int messages) {
    bool prompt = true;
    for (int i = 0; i < messages; i++) {
        prompt &= pass(ends, i % 2);
        /* UCX reaps its send completions only in a poll that receives nothing. */
        if (i % REAP_EVERY < 2) ends->poll(i % 2);
    }
    return prompt;
}

static uint64_t by_ring(const pair *ends) {
    return ends->by_ring ? ends->by_ring() : 0;
}

/* A block in which a poll came too early is dropped. */
static bool count_block(const pair *ends) {
    const uint64_t before = by_ring(ends);
    CALLGRIND_ZERO_STATS;
    if (!volley(ends, BLOCK)) return false;
    char label[64];
    snprintf(label, sizeof label, "messages %d ring %" PRIu64, BLOCK, by_ring(ends) - before);
    CALLGRIND_DUMP_STATS_AT(label);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3) errx(2, "usage: instructions ucp|SPEC HOST:PORT");
    const pair *const ends = strcmp(argv[1], "ucp") == 0 ? &ucp_pair : &xport_pair;
    ends->open(argv[1], argv[2]);
    CALLGRIND_START_INSTRUMENTATION;
    volley(ends, WARM_UP);
    int blocks = 0;
    for (int tries = 0; tries < TRIES && blocks < BLOCKS; tries++) blocks += count_block(ends);
    CALLGRIND_STOP_INSTRUMENTATION;
    if (blocks < BLOCKS) errx(1, "too many polls were empty; try on a quieter machine");
    return 0;
}
