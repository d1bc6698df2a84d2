/* soak SPEC HOST SECONDS: a server, and client processes that keep joining and dying.
 * The time is cut into phases. Each ends with no client left, and the server is measured then. */
#include <dirent.h>
#include <err.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "tests/soak/talk.h"

enum { CLIENTS = 3, LONG_RUN_SECONDS = 60, SLACK_KIB = 1024 };

/* Soft-RoCE drops the buffer of a half-received message, and verbs covers for it with a spare
 * until it can be used again. Each client can cause that at once. */
enum { SRQ_BUFFER_BYTES = 8256, SPARE_BUFFERS = CLIENTS };

typedef struct client {
    pid_t pid;        /* 0 for a free place */
    uint64_t kill_ns; /* 0 if it is left to finish */
} client;

typedef struct server {
    talks talks;
    char *spec;
    char address[XP_ADDRESS_MAX];
    client clients[CLIENTS];
    uint64_t started;
    uint64_t killed;
} server;

typedef struct footprint {
    uint64_t resident_kib;
    uint64_t descriptors;
    uint64_t pinned_bytes;
    uint64_t srq_depth;
} footprint;

static uint64_t now_ns(void) {
    return xp_clock_ns(CLOCK_MONOTONIC);
}

static xp_ctx *open_context(const char *spec) {
    xp_ctx *ctx = NULL;
    xp_error why;
    if (xp_open(spec, &ctx, &why) != 0) errx(1, "%s", why.text);
    return ctx;
}

static int run_client(const char *spec, const char *address, bool doomed) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    closefrom(STDERR_FILENO + 1); /* UCX leaves the server's sockets open across exec */
    talks mine = {.ctx = open_context(spec)};
    for (uint64_t left = doomed ? 1000 : 1 + soak_random(3); left > 0; left--) {
        talks_connect(&mine, address, doomed);
        while (mine.open) talks_step(&mine);
    }
    xp_close(mine.ctx);
    return 0;
}

/* Lives are drawn from two scales, so that many end during set-up. */
static void start(server *self, client *place) {
    const bool doomed = soak_random(3) != 0;
    char *args[] = {"soak", doomed ? "--doomed" : "--client", self->spec, self->address, NULL};
    const int status = posix_spawn(&place->pid, "/proc/self/exe", NULL, NULL, args, environ);
    if (status != 0) errx(1, "cannot start a client: %s", strerror(status));
    const uint64_t life_ns = soak_random(soak_random(3) ? 3 * XP_SECOND : 100 * XP_MILLISECOND);
    place->kill_ns = doomed ? now_ns() + life_ns : 0;
    self->started++;
}

static void tend(server *self, client *place, bool phase_over) {
    if (place->kill_ns != 0 && (phase_over || now_ns() >= place->kill_ns))
        kill(place->pid, SIGKILL);
    int status = 0;
    if (waitpid(place->pid, &status, WNOHANG) == 0) return;
    const bool killed = place->kill_ns != 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (status != 0 && !killed) errx(1, "a client failed, with wait status %#x", (unsigned)status);
    self->killed += killed;
    place->pid = 0;
}

static void run_phase(server *self, uint64_t end_ns) {
    for (bool busy = true; busy;) {
        talks_step(&self->talks);
        const uint64_t now = now_ns();
        if (now > end_ns + 180 * XP_SECOND) errx(1, "a client or its connection never ended");
        busy = self->talks.open;
        for (client *place = self->clients; place < self->clients + CLIENTS; place++) {
            if (place->pid != 0) tend(self, place, now >= end_ns);
            if (place->pid == 0 && now < end_ns) start(self, place);
            busy = busy || place->pid != 0;
        }
    }
}

static uint64_t resident_kib(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(line, sizeof line, file)) err(1, "/proc/self/statm");
    fclose(file);
    return strtoul(line + strcspn(line, " "), NULL, 10) * (uint64_t)getpagesize() / 1024;
}

static uint64_t descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) err(1, "/proc/self/fd");
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count - 1;
}

static uint64_t counter(xp_ctx *ctx, const char *name) {
    xp_counter counters[XP_COUNTERS_MAX];
    const size_t count = xp_counters(ctx, counters, XP_COUNTERS_MAX);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(counters[i].name, name) == 0) return counters[i].value;
    }
    return 0;
}

/* A backend may release a connection's resources a little after CLOSED. */
static footprint measure(server *self, const footprint *early, uint64_t settle_ns) {
    const uint64_t start_ns = now_ns();
    for (uint64_t waited = 0; waited < 10 * XP_SECOND; waited = now_ns() - start_ns) {
        if (waited > settle_ns && (!early || descriptors() <= early->descriptors)) break;
        talks_step(&self->talks);
    }
    malloc_trim(0);
    return (footprint){resident_kib(), descriptors(), counter(self->talks.ctx, "pinned_bytes"),
                       counter(self->talks.ctx, "srq_depth")};
}

static void report(const server *self, uint64_t seconds, footprint now) {
    const talks *all = &self->talks;
    printf("%s %4" PRIu64 " s: sent %" PRIu64 ", verified %" PRIu64 " (%" PRIu64
           " MiB); processes %" PRIu64 ", killed %" PRIu64 "; drained %" PRIu64 ", broken %" PRIu64
           "; resident %" PRIu64 " KiB, descriptors %" PRIu64 ", pinned %" PRIu64 ", srq %" PRIu64
           "\n",
           self->spec, seconds, all->sent, all->messages, all->bytes >> 20, self->started,
           self->killed, all->drained, all->broken, now.resident_kib, now.descriptors,
           now.pinned_bytes, now.srq_depth);
    fflush(stdout);
}

/* Pools grow to the busiest moment so far, so only a long run can judge memory. An SRQ that
 * doubles under pressure is no leak: srq_max bounds it. */
static void judge(footprint early, footprint late, bool long_run) {
    if (late.descriptors > early.descriptors) errx(1, "descriptors are not flat");
    if (!long_run) return;
    const uint64_t srq_bytes = (late.srq_depth - early.srq_depth) * SRQ_BUFFER_BYTES;
    if (late.pinned_bytes >
        early.pinned_bytes + srq_bytes + (uint64_t)SPARE_BUFFERS * SRQ_BUFFER_BYTES) {
        errx(1, "pinned memory is not flat");
    }
    if (late.resident_kib > early.resident_kib + srq_bytes / 1024 + SLACK_KIB) {
        errx(1, "resident memory is not flat");
    }
}

static int run_server(char *spec, const char *host, uint64_t seconds) {
    server self = {.talks.ctx = open_context(spec), .spec = spec};
    char wanted[XP_ADDRESS_MAX];
    snprintf(wanted, sizeof wanted, "%s:0", host);
    if (xp_listen(self.talks.ctx, wanted, self.address, sizeof self.address) != 0) {
        errx(1, "%s", xp_last_error(self.talks.ctx)->text);
    }
    const bool long_run = seconds >= LONG_RUN_SECONDS;
    const uint64_t phases = long_run ? 10 : 2;
    const uint64_t warm = long_run ? 2 : 1;
    const uint64_t start_ns = now_ns();
    footprint early = {0};
    footprint late = {0};
    for (uint64_t phase = 1; phase <= phases || self.talks.messages == 0; phase++) {
        if (phase > phases + 30) errx(1, "no message arrived");
        const uint64_t end_ns = start_ns + seconds * XP_SECOND / phases * phase;
        const uint64_t soonest_ns = now_ns() + XP_SECOND;
        run_phase(&self, end_ns > soonest_ns ? end_ns : soonest_ns);
        late =
            measure(&self, phase > warm ? &early : NULL, long_run ? 3 * XP_SECOND : XP_SECOND / 4);
        if (phase == warm) early = late;
        report(&self, (now_ns() - start_ns) / XP_SECOND, late);
    }
    judge(early, late, long_run);
    xp_close(self.talks.ctx);
    puts("passed");
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 4) errx(2, "usage: soak SPEC HOST SECONDS");
    const bool doomed = strcmp(argv[1], "--doomed") == 0;
    if (doomed || strcmp(argv[1], "--client") == 0) return run_client(argv[2], argv[3], doomed);
    char *rest = NULL;
    const long seconds = strtol(argv[3], &rest, 10);
    if (*rest != '\0' || seconds < 1 || seconds > 1000000) errx(2, "SECONDS is 1 to 1000000");
    return run_server(argv[1], argv[2], (uint64_t)seconds);
}
