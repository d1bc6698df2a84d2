#include "bench/launch/team.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/clock.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/launch/interrupt.h"
#include "core/error.h"
#include "core/units.h"

/* How much later than a lost connection the news of an agent's death may come. */
#define BLAME_GRACE_NS (300 * XP_MILLISECOND)
#define HANG_UP_NS (100 * XP_MILLISECOND)
#define SILENT_BEATS 3

/* The state of one team_gather(). */
typedef struct gathering {
    const char *type;
    uint32_t missing;
    uint64_t moved_ns; /* when any rank last made progress */
    uint64_t due_ns;   /* no deadline passes before this */
    bool awaiting;     /* `failure` holds a lost connection, and news of its other end is due */
    uint32_t lost_peer;
    bool mutual; /* that end has reported it too */
} gathering;

static uint64_t patience_of(const team *crew) {
    return channel_patience_ns(crew->timeout_ns);
}

static int blame(team *crew, uint32_t rank, const xp_error *why) {
    crew->failure = (team_failure){.error = *why, .rank = rank};
    return why->code;
}

static int stop(team *crew, uint32_t rank, uint64_t grace_ns, xp_error *why) {
    member *one = &crew->members[rank];
    if (!one->started) return 0;
    one->started = false;
    return crew->reach->stop(crew->reach, &one->handle, grace_ns, why);
}

/* If the channel closed, what became of the process is the better cause. */
static int blame_channel(team *crew, uint32_t rank, xp_error *why) {
    if (why->code == -EPIPE) stop(crew, rank, BLAME_GRACE_NS, why);
    return blame(crew, rank, why);
}

static int blame_silence(team *crew, uint32_t rank) {
    char text[XP_UNIT_TEXT_MAX];
    const uint64_t silence = crew->waited_ns - crew->members[rank].heard_ns;
    xp_error why;
    const agent_handle *handle = &crew->members[rank].handle;
    xp_error_set(&why, -ETIMEDOUT,
                 handle->line.banner_left ? "no agent started within %s; raise --timeout"
                                          : "the agent was silent for %s: it is stopped or cut off",
                 xp_format_time(silence - silence % (10 * XP_MILLISECOND), text));
    stderr_log_explain(&handle->log, &why);
    return blame(crew, rank, &why);
}

static uint32_t slot_of(const team *crew, uint32_t rank) {
    return crew->reversed ? crew->size - 1 - rank : rank;
}

static int start(team *crew, uint32_t rank) {
    member *one = &crew->members[rank];
    xp_error why;
    if (crew->reach->start(crew->reach, slot_of(crew, rank), crew->size, crew->env, &one->handle,
                           &why)) {
        return blame(crew, rank, &why);
    }
    one->started = true;
    one->heard_ns = crew->waited_ns;
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = rank};
    if (!epoll_ctl(crew->epoll_fd, EPOLL_CTL_ADD, one->handle.line.in, &event)) return 0;
    xp_error_errno(&why, "cannot watch the agent");
    return blame(crew, rank, &why);
}

/* Whether `rank` starts only when the one `starts_at_once` before it, on its host, has spoken. */
static bool is_held_back(const team *crew, uint32_t rank) {
    const launcher *reach = crew->reach;
    if (!reach->starts_at_once || rank < reach->starts_at_once || rank >= crew->size) return false;
    return launcher_host_index(reach, slot_of(crew, rank), crew->size) ==
           launcher_host_index(reach, slot_of(crew, rank - reach->starts_at_once), crew->size);
}

int team_start(team *crew) {
    crew->members = must_calloc(crew->size, sizeof *crew->members);
    crew->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (crew->epoll_fd < 0) return xp_error_errno(&crew->failure.error, "cannot watch agents");
    int rc = 0;
    for (uint32_t rank = 0; rank < crew->size && !rc; rank++) {
        if (!is_held_back(crew, rank)) rc = start(crew, rank);
    }
    return rc;
}

static int take_failure(team *crew, uint32_t rank, const json_t *message) {
    const uint64_t code = get_count(message, "code");
    xp_error why;
    xp_error_set(&why, code && code <= EHWPOISON && code != EINTR ? -(int)code : -EIO, "%s",
                 get_text(message, "cause"));
    return blame(crew, rank, &why);
}

/* An agent that has gone may have said why. */
static int take_last_word(team *crew, uint32_t rank) {
    json_t *message = NULL;
    if (channel_receive(&crew->members[rank].handle.line, &message, NULL)) return 0;
    const int rc = text_is(message, "type", "failed") ? take_failure(crew, rank, message) : 0;
    json_decref(message);
    return rc;
}

int team_send(team *crew, uint32_t rank, json_t *order) {
    xp_error why;
    const int rc = channel_send(&crew->members[rank].handle.line, order, patience_of(crew), &why);
    json_decref(order);
    if (rc == -EPIPE && take_last_word(crew, rank)) return crew->failure.error.code;
    return rc ? blame_channel(crew, rank, &why) : 0;
}

/* An agent that lives is heard in this time. */
static uint64_t answer_ns(const team *crew) {
    return channel_beat_ns(crew->timeout_ns) + BLAME_GRACE_NS;
}

static void await_peer(const team *crew, gathering *wait, uint32_t peer) {
    wait->lost_peer = peer;
    wait->awaiting = true;
    wait->mutual = false;
    wait->due_ns = MIN(crew->waited_ns + answer_ns(crew), wait->moved_ns + patience_of(crew));
}

static int on_failed(team *crew, gathering *wait, uint32_t rank, const json_t *message) {
    const uint64_t peer = get_count(message, "lost_peer");
    if (!json_is_integer(json_object_get(message, "lost_peer")) || peer >= crew->size) {
        const int rc = take_failure(crew, rank, message);
        crew->failure.own = !get_flag(message, "gone");
        return rc;
    }
    if (!wait->awaiting || (rank == wait->lost_peer && peer != crew->failure.rank)) {
        take_failure(crew, rank, message);
        await_peer(crew, wait, (uint32_t)peer);
    } else if (rank == wait->lost_peer) {
        wait->mutual = true;
        wait->due_ns = MIN(wait->due_ns, crew->waited_ns + BLAME_GRACE_NS);
    }
    return 0;
}

static int on_message(team *crew, gathering *wait, uint32_t rank, json_t *message) {
    member *one = &crew->members[rank];
    const char *type = get_text(message, "type");
    one->heard_ns = crew->waited_ns;
    if (!strcmp(type, "failed")) return on_failed(crew, wait, rank, message);
    if (!strcmp(type, "beat")) {
        if (get_count(message, "progress") != one->progress) wait->moved_ns = crew->waited_ns;
        one->progress = get_count(message, "progress");
        return 0;
    }
    if (strcmp(type, wait->type) != 0 || one->reply) {
        xp_error why;
        xp_error_set(&why, -EPROTO, "the agent answered out of turn");
        return blame(crew, rank, &why);
    }
    one->reply = json_incref(message);
    wait->missing--;
    wait->moved_ns = crew->waited_ns;
    if (!strcmp(type, "close")) epoll_ctl(crew->epoll_fd, EPOLL_CTL_DEL, one->handle.line.in, NULL);
    const uint32_t next = rank + crew->reach->starts_at_once;
    return !strcmp(type, "hello") && is_held_back(crew, next) ? start(crew, next) : 0;
}

static int on_readable(team *crew, gathering *wait, uint32_t rank) {
    json_t *message = NULL;
    xp_error why;
    int rc = channel_receive(&crew->members[rank].handle.line, &message, &why);
    if (rc) return rc == -EAGAIN ? 0 : blame_channel(crew, rank, &why);
    rc = on_message(crew, wait, rank, message);
    json_decref(message);
    return rc;
}

static bool is_silent(const team *crew, uint32_t rank) {
    return crew->waited_ns - crew->members[rank].heard_ns >
           SILENT_BEATS * channel_beat_ns(crew->timeout_ns);
}

/* No agent's death was reported in time, and a launcher may never report it. A rank whose end of a
 * connection vanished, and that does not complain itself, is the one that died. */
static int settle_blame(team *crew, const gathering *wait) {
    const team_failure report = crew->failure;
    if (wait->mutual) return report.error.code;
    if (report.error.code != -ECONNRESET && report.error.code != -EPIPE) {
        const bool silent =
            is_silent(crew, wait->lost_peer) ||
            crew->waited_ns - crew->members[wait->lost_peer].heard_ns >= answer_ns(crew);
        return silent ? blame_silence(crew, wait->lost_peer) : report.error.code;
    }
    xp_error why;
    xp_error_set(&why, report.error.code, "this rank was lost, as rank %" PRIu32 " reports: %s",
                 report.rank, report.error.text);
    return blame(crew, wait->lost_peer, &why);
}

static int check_deadlines(team *crew, gathering *wait) {
    const uint64_t patience = patience_of(crew);
    const bool stalled = crew->waited_ns - wait->moved_ns >= patience;
    wait->due_ns = wait->moved_ns + patience;
    uint32_t late = 0;
    for (uint32_t rank = crew->size; rank-- > 0;) {
        const member *one = &crew->members[rank];
        if (one->reply || !one->started) continue;
        /* When all stand still, one that is silent too is the likely cause. */
        if (crew->waited_ns - one->heard_ns >= patience || (stalled && is_silent(crew, rank))) {
            return blame_silence(crew, rank);
        }
        wait->due_ns = MIN(wait->due_ns, one->heard_ns + patience);
        late = rank;
    }
    if (!stalled) return 0;
    char text[XP_UNIT_TEXT_MAX];
    xp_error why;
    xp_error_set(&why, -ETIMEDOUT,
                 "no progress for %s, though the agents live: the link is cut, or one message "
                 "takes that long and needs a higher --timeout",
                 xp_format_time(patience, text));
    return blame(crew, late, &why);
}

static int wait_once(team *crew, gathering *wait) {
    /* The coordinator shares cores with the ranks, so it wakes seldom. */
    const uint64_t beat = channel_beat_ns(crew->timeout_ns);
    const uint64_t slice_ns = MIN(beat, wait->due_ns - crew->waited_ns);
    struct epoll_event events[64];
    const uint64_t before = clock_now();
    const int count = interrupt_signal() ? 0
                                         : epoll_wait(crew->epoll_fd, events, COUNT_OF(events),
                                                      clock_ms(slice_ns));
    /* A stop ends the call so, as does a cgroup's freezer, which sends no signal. */
    crew->suspended |= count < 0 && errno == EINTR;
    const uint64_t waited = clock_now() - before;
    crew->waited_ns += MIN(waited, slice_ns + beat);
    int rc = 0;
    for (int i = 0; i < count && !rc; i++) rc = on_readable(crew, wait, events[i].data.u32);
    return interrupt_signal() ? xp_error_set(&crew->failure.error, -EINTR, "interrupted") : rc;
}

int team_gather(team *crew, const char *type) {
    gathering wait = {.type = type,
                      .missing = crew->size,
                      .moved_ns = crew->waited_ns,
                      .due_ns = crew->waited_ns + patience_of(crew)};
    for (uint32_t rank = 0; rank < crew->size; rank++) {
        json_decref(crew->members[rank].reply);
        crew->members[rank].reply = NULL;
        crew->members[rank].heard_ns = crew->waited_ns;
    }
    crew->suspended = false;
    int rc = 0;
    while (!rc && wait.missing) {
        rc = wait_once(crew, &wait);
        if (rc || !wait.missing || crew->waited_ns < wait.due_ns) continue;
        rc = wait.awaiting ? settle_blame(crew, &wait) : check_deadlines(crew, &wait);
    }
    return rc ? rc : crew->failure.error.code;
}

int team_dismiss(team *crew) {
    for (uint32_t rank = 0; rank < crew->size; rank++) {
        xp_error why;
        if (stop(crew, rank, patience_of(crew), &why)) return blame(crew, rank, &why);
    }
    return 0;
}

void team_free(team *crew) {
    const uint64_t gone_by = clock_now() + MIN(HANG_UP_NS, channel_beat_ns(crew->timeout_ns) / 2);
    for (uint32_t rank = 0; rank < crew->size; rank++) {
        crew->members[rank].handle.gone_by_ns = gone_by;
        stop(crew, rank, 0, NULL);
        json_decref(crew->members[rank].reply);
    }
    free(crew->members);
    if (crew->epoll_fd >= 0) close(crew->epoll_fd);
}
