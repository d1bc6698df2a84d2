/* The progress loop: spinning, sleeping, and the descriptors and timers that end a sleep. */
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/internal.h"

#define READY_MAX 64

int xp_loop_watch(xp_ctx *ctx, xp_watch *watch, uint32_t events) {
    struct epoll_event event = {.events = events, .data.ptr = watch};
    const int change = events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    if (epoll_ctl(ctx->epoll_fd, watch->events ? change : EPOLL_CTL_ADD, watch->fd, &event)) {
        return xp_error_errno(&ctx->error, "cannot watch a descriptor");
    }
    watch->events = events;
    return 0;
}

static void set_timer(const xp_watch *timer, uint64_t first_ns, uint64_t every_ns) {
    const struct itimerspec when = {
        .it_value = {(time_t)(first_ns / XP_SECOND), (long)(first_ns % XP_SECOND)},
        .it_interval = {(time_t)(every_ns / XP_SECOND), (long)(every_ns % XP_SECOND)}};
    timerfd_settime(timer->fd, 0, &when, NULL);
}

static void on_nap_over(xp_watch *timer, uint32_t events) {
    (void)events;
    set_timer(timer, 0, 0);
}

static void on_sweep_due(xp_watch *timer, uint32_t events) {
    (void)events;
    uint64_t expiries = 0;
    if (read(timer->fd, &expiries, sizeof expiries) < 0) return;
    xp_deadline_sweep(XP_CONTAINER(timer, xp_ctx, sweep_timer));
}

void xp_loop_sweeping(xp_ctx *ctx, bool on) {
    const uint64_t every_ns = on ? ctx->spec.common.timeout / XP_SWEEPS : 0;
    set_timer(&ctx->sweep_timer, every_ns, every_ns);
}

int xp_loop_open(xp_ctx *ctx) {
    const int flags = TFD_NONBLOCK | TFD_CLOEXEC;
    ctx->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    ctx->sweep_timer = (xp_watch){timerfd_create(CLOCK_MONOTONIC, flags), 0, on_sweep_due};
    ctx->nap_timer = (xp_watch){timerfd_create(CLOCK_MONOTONIC, flags), 0, on_nap_over};
    if (ctx->epoll_fd < 0 || ctx->sweep_timer.fd < 0 || ctx->nap_timer.fd < 0) {
        return xp_error_errno(&ctx->error, "cannot open a context's descriptors");
    }
    const int rc = xp_loop_watch(ctx, &ctx->sweep_timer, EPOLLIN);
    return rc ? rc : xp_loop_watch(ctx, &ctx->nap_timer, EPOLLIN);
}

void xp_loop_close(xp_ctx *ctx) {
    if (ctx->nap_timer.fd >= 0) close(ctx->nap_timer.fd);
    if (ctx->sweep_timer.fd >= 0) close(ctx->sweep_timer.fd);
    if (ctx->epoll_fd >= 0) close(ctx->epoll_fd);
}

/* Connections are freed only in attend(), so every watch in `ready` outlives the loop. */
static bool dispatch(xp_ctx *ctx, int timeout_ms) {
    struct epoll_event ready[READY_MAX];
    const int count = epoll_wait(ctx->epoll_fd, ready, READY_MAX, timeout_ms);
    for (int i = 0; i < count; i++) {
        xp_watch *const watch = ready[i].data.ptr;
        if (watch->events) watch->ready(watch, ready[i].events);
    }
    ctx->armed = false;
    return count >= 0;
}

/* A connection woken again meanwhile waits for the next pass. */
static inline void attend(xp_ctx *ctx) {
    if (xp_list_empty(&ctx->woken)) return;
    xp_list pass;
    xp_list_take(&pass, &ctx->woken);
    while (!xp_list_empty(&pass)) {
        xp_conn *const conn = XP_CONTAINER(pass.next, xp_conn, woken);
        xp_list_remove(&conn->woken);
        xp_conn_attend(conn);
    }
}

/* A spinning caller makes no system call for descriptors until the kernel's tick moves on. */
static inline bool tick_passed(xp_ctx *ctx) {
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC_COARSE);
    const bool passed = now != ctx->checked_ns;
    ctx->checked_ns = now;
    return passed;
}

static int arm(xp_ctx *ctx) {
    uint64_t within_ns = UINT64_MAX;
    if (!xp_list_empty(&ctx->woken)) return -EAGAIN;
    const int rc = ctx->transport->arm(ctx, &within_ns);
    if (rc) return rc;
    if (!xp_list_empty(&ctx->woken)) return -EAGAIN;
    if (within_ns != UINT64_MAX) set_timer(&ctx->nap_timer, within_ns ? within_ns : 1, 0);
    ctx->armed = true;
    ctx->totals.sleeps++;
    return 0;
}

static int wait_for_events(xp_ctx *ctx, int timeout_ms) {
    const uint64_t deadline = xp_clock_ns(CLOCK_MONOTONIC) + (uint64_t)timeout_ms * XP_MILLISECOND;
    for (int left_ms = timeout_ms;;) {
        const int rc = arm(ctx);
        if (rc && rc != -EAGAIN) return rc;
        const bool woke = dispatch(ctx, rc ? 0 : left_ms);
        ctx->transport->progress(ctx);
        attend(ctx);
        if (ctx->events || !woke) return 0;
        if (timeout_ms < 0) continue;
        const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
        if (now >= deadline) return 0;
        left_ms = (int)((deadline - now + XP_MILLISECOND - 1) / XP_MILLISECOND);
    }
}

int xp_poll(xp_ctx *ctx, xp_handler *handler, void *arg, int timeout_ms) {
    if (XP_UNLIKELY(ctx->handler || !handler)) {
        return xp_error_set(&ctx->error, -EINVAL, "xp_poll needs a handler, and cannot run in one");
    }
    int rc = 0;
    ctx->handler = handler;
    ctx->handler_arg = arg;
    ctx->events = 0;
    attend(ctx);
    const bool wanted = ctx->transport->progress(ctx);
    attend(ctx);
    if (timeout_ms && !ctx->events) {
        rc = wait_for_events(ctx, timeout_ms);
    } else if (wanted || ctx->armed || ctx->unsettled || tick_passed(ctx)) {
        dispatch(ctx, 0);
        attend(ctx);
    }
    ctx->handler = NULL;
    return rc ? rc : ctx->events;
}

int xp_arm(xp_ctx *ctx) {
    if (ctx->handler) return xp_error_set(&ctx->error, -EINVAL, "xp_arm cannot run in a handler");
    const int rc = arm(ctx);
    return rc ? rc : ctx->epoll_fd;
}
