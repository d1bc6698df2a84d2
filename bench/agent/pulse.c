#include "bench/agent/pulse.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "bench/base/json.h"
#include "bench/base/limit.h"
#include "bench/base/must.h"

void pulse_send(pulse *heart, json_t *message) {
    pthread_mutex_lock(&heart->sending);
    if (channel_send(heart->line, message, heart->timeout_ns, NULL)) _exit(STATUS_FAILED);
    pthread_mutex_unlock(&heart->sending);
    json_decref(message);
}

static void *beat(void *arg) {
    pulse *heart = arg;
    for (;;) {
        struct pollfd watched[] = {{.fd = heart->stop_fd, .events = POLLIN},
                                   {.fd = heart->line->in, .events = POLLRDHUP}};
        poll(watched, COUNT_OF(watched), clock_ms(channel_beat_ns(heart->timeout_ns)));
        if (watched[0].revents) return NULL;
        if (watched[1].revents) _exit(STATUS_FAILED);
        pulse_send(heart, json_pack("{ss so}", "type", "beat", "progress",
                                    new_count(atomic_load(&heart->place->progress))));
    }
}

int pulse_start(pulse *heart, xp_error *why) {
    heart->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (heart->stop_fd >= 0) errno = pthread_create(&heart->thread, NULL, beat, heart);
    if (errno) return limit_cannot_start(why, "a thread");
    heart->running = true;
    return 0;
}

void pulse_stop(pulse *heart) {
    if (!heart->running) return;
    eventfd_write(heart->stop_fd, 1);
    pthread_join(heart->thread, NULL);
    close(heart->stop_fd);
    heart->running = false;
}
