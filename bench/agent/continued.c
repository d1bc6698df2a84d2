/* A blocked SIGCONT still continues the process, and stays pending. Unlike a handler, that
 * interrupts no call, and shows as soon as any thread runs again. */
#include "bench/agent/continued.h"

#include <signal.h>
#include <stddef.h>

static sigset_t only_sigcont(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCONT);
    return set;
}

void continued_watch(void) {
    const sigset_t set = only_sigcont();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

bool continued_take(void) {
    const sigset_t set = only_sigcont();
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGCONT;
}
