/* The active rank sends or reads until time is up, then says how many; the other answers when it
 * has them all. So a stream's clock stops at the receiver's acknowledgement. */
#include "bench/floors/passes.h"

#include <poll.h>
#include <sched.h>
#include <sys/param.h>

#define SPINS_PER_CLOCK_READ 256U
#define BURST_MESSAGES ((size_t)256)
#define BURST_BYTES ((size_t)256 << 10)

typedef struct run {
    const floor_wire *wire;
    floor_end *end;
    seat *place;
} run;

/* After a call that found nothing: false once there is a failure. A floor never sleeps, but gives
 * way where ranks share a core. */
static inline bool again(const run *job) {
    if (job->place->params.wait != WAIT_SPIN) sched_yield();
    return !job->place->error.code;
}

static inline void send_one(const run *job) {
    while (!job->wire->send(job->end) && again(job)) continue;
}

static inline void await_one(const run *job) {
    while (!job->wire->poll(job->end) && again(job)) continue;
}

/* A READ is a whole trip by itself, and moves one message. */
static void serve(const run *job) {
    meter *gauge = &job->place->gauge;
    uint64_t last_ns = clock_now();
    send_one(job);
    for (bool last = false; !job->place->error.code;) {
        await_one(job);
        meter_count(gauge, job->end->op == FLOOR_READ ? 1 : 2, job->place->size);
        if (last) break;
        send_one(job);
        const uint64_t now = clock_now();
        histogram_add(&gauge->round_trips, now - last_ns);
        last_ns = now;
        last = !meter_wants_trip(gauge, now, gauge->round_trips.count);
        seat_advance(job->place);
    }
}

static uint64_t stream(const run *job) {
    const uint64_t burst = MAX(MIN(BURST_BYTES / (job->place->size + 1), BURST_MESSAGES), 1);
    uint64_t sent = 0;
    do {
        for (uint64_t i = 0; i < burst; i++) send_one(job);
        sent += burst;
        seat_advance(job->place);
    } while (clock_now() < job->place->gauge.deadline_ns && !job->place->error.code);
    while (job->wire->flushed && !job->wire->flushed(job->end) && again(job)) continue;
    meter_count(&job->place->gauge, sent, job->place->size);
    return sent;
}

static bool told(const run *job) {
    return poll(&(struct pollfd){.fd = job->end->control, .events = POLLIN}, 1, 0) != 0;
}

/* The control socket is left alone until our own time is up, which is about when theirs is. */
static void answer(const run *job) {
    uint64_t arrived = 0;
    uint64_t wanted = UINT64_MAX;
    for (uint32_t spins = 0; arrived < wanted;) {
        const uint64_t count = job->wire->poll(job->end);
        if (count) {
            if (!job->end->streams) send_one(job);
            arrived += count;
            spins = 0;
            seat_advance(job->place);
        } else if (!again(job)) {
            return;
        } else if (wanted == UINT64_MAX && ++spins % SPINS_PER_CLOCK_READ == 0 &&
                   clock_now() >= job->place->gauge.deadline_ns && told(job)) {
            floor_hear(job->end, &wanted, sizeof wanted);
            wanted = le64toh(wanted);
        }
    }
}

int floor_pass(const floor_wire *wire, floor_end *end, seat *place) {
    const run job = {wire, end, place};
    const bool reads = end->op == FLOOR_READ;
    const bool active = (place->rank == 0) != reads; /* the bytes go from rank 0 either way */
    uint64_t word = 0;
    if (floor_swap(end, &word, sizeof word)) return place->error.code;
    meter_start(&place->gauge);
    if (active && end->streams) {
        const uint64_t sent = stream(&job);
        word = htole64(end->op == FLOOR_SEND ? sent : 0); /* a WRITE or READ has its own answer */
    } else if (active) {
        serve(&job);
    } else if (reads || (end->streams && end->op == FLOOR_WRITE)) {
        floor_hear(end, &word, sizeof word);
    } else {
        answer(&job);
    }
    if (!place->error.code) floor_tell(end, &word, sizeof word);
    if (!place->error.code && active) floor_hear(end, &word, sizeof word);
    meter_stop(&place->gauge);
    return place->error.code;
}
