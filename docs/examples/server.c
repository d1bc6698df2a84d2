/* `server ADDRESS IDLE_SECONDS` answers each request with its bytes inverted, for any number of
 * clients, from an epoll loop of its own. SIGINT or SIGTERM ends it. $XPORT chooses the backend. */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <xport.h>

#define REQUEST_MAX ((size_t)1 << 20)
#define HELD_MAX ((size_t)128 << 10) /* a client for which we hold more is paused */

/* A request, and then in the same place its reply. Between an xp_recv() or xp_send() and its
 * event the library has it; otherwise it is in its client's queue. */
typedef struct job {
    STAILQ_ENTRY(job) link;
    size_t len;
    unsigned char bytes[];
} job;

typedef struct client {
    LIST_ENTRY(client) link;
    STAILQ_HEAD(, job) replies;
    xp_conn *conn;
    size_t held;
    bool paused, heard;
} client;

typedef struct server {
    LIST_HEAD(, client) clients;
    xp_ctx *ctx;
    bool stopping;
    unsigned long replies, pauses;
} server;

/* The client lives on until its CLOSED event. */
static void drop(xp_conn *conn, const char *why) {
    fprintf(stderr, "dropping a client: %s\n", why);
    xp_disconnect(conn, XP_ABORT);
}

static job *job_new(client *c, size_t len) {
    job *const j = len <= REQUEST_MAX ? malloc(sizeof *j + len) : NULL;
    if (!j) {
        drop(c->conn, "no room for its request");
        return NULL;
    }
    j->len = len;
    c->held += sizeof *j + len;
    return j;
}

static void job_free(client *c, job *j) {
    c->held -= sizeof *j + j->len;
    free(j);
}

static void answer(client *c, job *j, const unsigned char *request) {
    for (size_t i = 0; i < j->len; i++) j->bytes[i] = (unsigned char)~request[i];
    STAILQ_INSERT_TAIL(&c->replies, j, link);
}

/* After -EAGAIN comes WRITABLE, and after -EPIPE comes CLOSED. */
static void send_replies(server *s, client *c) {
    for (job *j; (j = STAILQ_FIRST(&c->replies));) {
        const int rc = xp_send(c->conn, j->bytes, j->len, NULL, XP_MORE, j);
        if (rc && rc != -EAGAIN && rc != -EPIPE) drop(c->conn, xp_last_error(s->ctx)->text);
        if (rc) return;
        STAILQ_REMOVE_HEAD(&c->replies, link);
        s->replies++;
    }
}

/* Back-pressure: a client that asks faster than it reads waits, and nobody else does. */
static void pace(server *s, client *c) {
    if (c->paused == (c->held > HELD_MAX)) return;
    c->paused = !c->paused;
    s->pauses += c->paused;
    (c->paused ? xp_pause : xp_resume)(c->conn);
}

static void admit(server *s, xp_conn *conn) {
    client *const c = s->stopping ? NULL : malloc(sizeof *c);
    if (!c || xp_accept(conn, c)) {
        free(c);
        xp_disconnect(conn, XP_ABORT);
        return;
    }
    *c = (client){.conn = conn, .heard = true};
    STAILQ_INIT(&c->replies);
    LIST_INSERT_HEAD(&s->clients, c, link);
}

/* Every job that the library had has come back by now. */
static void forget(client *c, const xp_event *e) {
    if (e->status) fprintf(stderr, "lost a client: %s\n", e->cause);
    for (job *j; (j = STAILQ_FIRST(&c->replies)); free(j)) STAILQ_REMOVE_HEAD(&c->replies, link);
    LIST_REMOVE(c, link);
    free(c);
}

static void on_event(void *arg, const xp_event *e) {
    server *const s = arg;
    client *const c = e->conn_user;
    job *j = e->user;
    if (e->type == XP_EVENT_REQUEST) admit(s, e->conn);
    if (!c) return; /* a REQUEST, or the CLOSED of one that we refused */
    switch (e->type) {
        case XP_EVENT_MESSAGE:
            if ((j = job_new(c, e->len))) answer(c, j, e->data);
            break;
        case XP_EVENT_OFFER:
            j = job_new(c, e->len);
            if (j && xp_recv(c->conn, e->offer, j->bytes, j->len, NULL, j)) {
                job_free(c, j);
                drop(c->conn, xp_last_error(s->ctx)->text);
            }
            break;
        case XP_EVENT_RECEIVED:
            e->status ? job_free(c, j) : answer(c, j, j->bytes);
            break;
        case XP_EVENT_SENT:
            job_free(c, j);
            break;
        case XP_EVENT_CLOSED:
            forget(c, e);
            return;
        default:
            break;
    }
    c->heard = true;
    send_replies(s, c);
    pace(s, c);
}

/* The library's `timeout` does not cover an idle connection, nor always a paused one. */
static void on_timer(server *s) {
    client *c;
    LIST_FOREACH(c, &s->clients, link) {
        if (!c->heard) drop(c->conn, "it is idle");
        c->heard = false;
    }
}

static void on_signal(server *s) {
    client *c;
    LIST_FOREACH(c, &s->clients, link) xp_disconnect(c->conn, XP_ABORT);
    s->stopping = true;
}

static bool watch(int epoll, int fd) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

/* Returns NULL, or why it failed. */
static const char *serve(server *s, int epoll, int signals, int timer) {
    bool watching = false;
    for (;;) {
        if (xp_poll(s->ctx, on_event, s, 0) < 0) return xp_last_error(s->ctx)->text;
        if (s->stopping && LIST_EMPTY(&s->clients)) return NULL;
        /* No other call on the context may come between this one and the sleep. */
        const int fd = xp_arm(s->ctx);
        if (fd < 0 && fd != -EAGAIN) return xp_last_error(s->ctx)->text;
        if (fd >= 0 && !watching && !(watching = watch(epoll, fd))) return strerror(errno);
        /* On -EAGAIN, look without sleeping, so that traffic cannot starve our own descriptors. */
        struct epoll_event ready[3];
        const int count = epoll_wait(epoll, ready, 3, fd < 0 ? 0 : -1);
        if (count < 0 && errno != EINTR) return strerror(errno);
        for (int i = 0; i < count; i++) {
            const int own = ready[i].data.fd;
            char news[sizeof(struct signalfd_siginfo)];
            if (own == signals && read(own, news, sizeof news) > 0) on_signal(s);
            if (own == timer && read(own, news, sizeof news) > 0) on_timer(s);
        }
    }
}

static int fail(const char *why) {
    fprintf(stderr, "server: %s\n", why);
    return 1;
}

int main(int argc, char **argv) {
    char *end = NULL;
    const struct timespec idle = {.tv_sec = argc == 3 ? strtol(argv[2], &end, 10) : 0};
    if (idle.tv_sec <= 0 || *end) return fail("usage: server ADDRESS IDLE_SECONDS");

    /* Blocked before xp_open(), because UCX starts a thread, which inherits the mask. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    const int signals = signalfd(-1, &endings, SFD_CLOEXEC);
    const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    const int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (signals < 0 || timer < 0 || epoll < 0 || !watch(epoll, signals) || !watch(epoll, timer) ||
        timerfd_settime(timer, 0, &(struct itimerspec){idle, idle}, NULL)) {
        return fail(strerror(errno));
    }

    server s = {0};
    xp_error why;
    char bound[XP_ADDRESS_MAX];
    if (xp_open(NULL, &s.ctx, &why)) return fail(why.text);
    const int rc = xp_listen(s.ctx, argv[1], bound, sizeof bound);
    const char *failure = rc ? xp_last_error(s.ctx)->text : NULL;
    if (!failure) {
        printf("%s\n", bound);
        fflush(stdout);
        failure = serve(&s, epoll, signals, timer);
        printf("%lu replies, %lu pauses\n", s.replies, s.pauses);
    }
    const int status = failure ? fail(failure) : 0;
    xp_close(s.ctx);
    return status;
}
