/* rig_run(): the three ways to wait. */
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "core/clock.h"
#include "tests/wrappers/rig.h"

typedef struct run {
    rig *rig;
    rig_condition *done;
    void *arg;
    int patience_ms;
    uint64_t events; /* the rig's count when the deadline was last moved */
    uint64_t deadline_ns;
    atomic_bool over;
    sem_t ended;
} run;

static struct timespec after_ms(clockid_t clock, int ms) {
    const uint64_t ns = xp_clock_ns(clock) + (uint64_t)ms * XP_MILLISECOND;
    return (struct timespec){.tv_sec = (time_t)(ns / XP_SECOND), .tv_nsec = (long)(ns % XP_SECOND)};
}

/* How much longer to wait for an event; 0 once the run is over, for whichever reason. */
static int remaining_ms(run *self) {
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
    pthread_mutex_lock(&self->rig->lock);
    if (self->deadline_ns == 0 || self->events != self->rig->events) {
        self->events = self->rig->events;
        self->deadline_ns = now + (uint64_t)self->patience_ms * XP_MILLISECOND;
    }
    const bool over = self->rig->fault[0] || now >= self->deadline_ns || self->done(self->arg);
    const int left = over ? 0 : (int)((self->deadline_ns - now) / XP_MILLISECOND) + 1;
    pthread_mutex_unlock(&self->rig->lock);
    return left;
}

static void spin(run *self) {
    while (remaining_ms(self) > 0) {
        for (size_t i = 0; i < self->rig->node_count; i++) {
            if (!self->rig->nodes[i].stopped) rig_poll(&self->rig->nodes[i], 0);
        }
    }
}

/* Polls a node until it can be armed, so that it is asleep before the others answer it.
 * Returns -1 if it still has work after a fair turn. */
static int lull(rig_node *node) {
    for (int turn = 0; turn < 16; turn++) {
        const int fd = xp_arm(node->ctx);
        if (fd != -EAGAIN) {
            rig_require(node->rig, fd >= 0 && (node->fd < 0 || fd == node->fd),
                        "xp_arm() returned %d after %d", fd, node->fd);
            return node->fd = fd;
        }
        rig_poll(node, 0);
    }
    return -1;
}

/* A sleeping node is not armed again: -EAGAIN from that would hide a lost wake-up. */
static void arm(run *self) {
    struct pollfd fds[RIG_NODES_MAX];
    const size_t count = self->rig->node_count;
    for (size_t i = 0; i < count; i++) fds[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    for (;;) {
        bool busy = false;
        for (size_t i = 0; i < count; i++) {
            rig_node *node = &self->rig->nodes[i];
            if (node->stopped) continue;
            if (fds[i].revents) rig_poll(node, 0);
            if (fds[i].revents || fds[i].fd < 0) fds[i].fd = lull(node);
            busy = busy || fds[i].fd < 0;
        }
        const int left = remaining_ms(self);
        if (left == 0) return;
        poll(fds, count, busy ? 0 : left);
    }
}

typedef struct sleeper {
    run *run;
    rig_node *node;
    pthread_t thread;
} sleeper;

static void *sleep_in_poll(void *arg) {
    const sleeper *self = arg;
    while (!self->run->over && remaining_ms(self->run) > 0) rig_poll(self->node, -1);
    sem_post(&self->run->ended);
    return NULL;
}

static void ignore(int number) {
    (void)number;
}

/* A signal that comes just before the sleep is missed, so it is repeated. */
static void interrupt(pthread_t thread) {
    for (int tries = 0; tries < 60000; tries++) {
        const struct timespec soon = after_ms(CLOCK_REALTIME, 1);
        pthread_kill(thread, SIGUSR1);
        if (pthread_timedjoin_np(thread, NULL, &soon) == 0) return;
    }
    abort(); /* a signal did not end xp_poll() */
}

static bool outcome(const run *self) {
    pthread_mutex_lock(&self->rig->lock);
    const bool done = self->done(self->arg);
    pthread_mutex_unlock(&self->rig->lock);
    return done;
}

/* The outcome is read before the signals, which would rescue a node that missed its wake-up. */
static bool sleep_in_threads(run *self) {
    sleeper sleepers[RIG_NODES_MAX];
    size_t count = 0;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    sem_init(&self->ended, 0, 0);
    for (size_t i = 0; i < self->rig->node_count; i++) {
        if (self->rig->nodes[i].stopped) continue;
        sleeper *next = &sleepers[count++];
        *next = (sleeper){.run = self, .node = &self->rig->nodes[i]};
        if (pthread_create(&next->thread, NULL, sleep_in_poll, next) != 0) abort();
    }
    for (int left = remaining_ms(self); left > 0; left = remaining_ms(self)) {
        const struct timespec deadline = after_ms(CLOCK_MONOTONIC, left);
        if (sem_clockwait(&self->ended, CLOCK_MONOTONIC, &deadline) == 0) break;
    }
    const bool done = outcome(self);
    self->over = true;
    for (size_t i = 0; i < count; i++) interrupt(sleepers[i].thread);
    sem_destroy(&self->ended);
    return done;
}

bool rig_run(rig *self, rig_condition *done, void *arg, int patience_ms) {
    run state = {.rig = self, .done = done, .arg = arg, .patience_ms = patience_ms};
    if (self->wait == RIG_SLEEP) return sleep_in_threads(&state) && !self->fault[0];
    (self->wait == RIG_SPIN ? spin : arm)(&state);
    return outcome(&state) && !self->fault[0];
}
