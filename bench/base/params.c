#include "bench/base/params.h"

#include <sys/param.h>

#include "bench/base/clock.h"

#define FIELD(name) offsetof(bench_params, name)
#define DAY (XP_SECOND * 24 * 3600)

static const char *const waits[] = {"auto", "spin", "sleep", NULL};
static const char *const policies[] = {"hot", "pool", "fresh", NULL};
static const char *const pins[] = {"core", "none", NULL};

const flag param_flags[] = {
    {"time", FLAG_TIME, FIELD(time), "200ms", "length of a round", .min = XP_MILLISECOND,
     .max = DAY},
    {"warmup", FLAG_TIME, FIELD(warmup), "auto",
     "untimed traffic before it; auto: a quarter, at most 1s", .max = DAY},
    {"ranks", FLAG_COUNT, FIELD(ranks), "auto", "processes; auto: as suits the pattern", .min = 2,
     .max = RANKS_MAX},
    {"peers", FLAG_COUNT, FIELD(peers), "1", "connections that a sender opens", .min = 1,
     .max = 4096},
    {"window", FLAG_COUNT, FIELD(window), "auto", "unacknowledged messages a connection in streams",
     .min = 1, .max = 1U << 30},
    {"batch", FLAG_COUNT, FIELD(batch), "1", "messages that a stream packs with XP_MORE", .min = 1,
     .max = 65536},
    {"burst", FLAG_COUNT, FIELD(burst), "auto",
     "messages acknowledged as one; auto: incast 32, shift 10, random 1", .min = 1,
     .max = 1U << 20},
    {"senders", FLAG_COUNT, FIELD(senders), "auto",
     "ranks of each host that send in random; auto: all", .min = 1, .max = RANKS_MAX},
    {"compute", FLAG_TIME, FIELD(compute), "0s",
     "computation between a sender's messages or bursts", .max = 10 * XP_SECOND},
    {"wait", FLAG_CHOICE, FIELD(wait), "auto", "auto spins unless ranks share a core",
     .choices = waits},
    {"buffers", FLAG_CHOICE, FIELD(buffers), "hot", "reused, larger than the cache, or new",
     .choices = policies},
    {"touch", FLAG_SWITCH, FIELD(touch), "off", .help = "write and read every byte"},
    {"verify", FLAG_SWITCH, FIELD(verify), "off", .help = "check every byte"},
    {"pin", FLAG_CHOICE, FIELD(pin), "core", "bind each rank to a core near the device",
     .choices = pins},
    {0},
};

bench_params params_settle(bench_params params, bool shared_cores) {
    if (params.wait == WAIT_AUTO) params.wait = shared_cores ? WAIT_SLEEP : WAIT_SPIN;
    if (params.warmup == FLAG_AUTO) params.warmup = MIN(params.time / 4, XP_SECOND);
    return params;
}

bool params_share_launch(const bench_params *a, const bench_params *b) {
    return a->ranks == b->ranks && a->peers == b->peers && a->pin == b->pin;
}
