#include "bench/launch/interrupt.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t caught;

static void on_signal(int number) {
    caught = number;
}

void interrupt_catch(void) {
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL); /* nohup ignores it */
}

static void release(int number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler == on_signal) signal(number, SIG_DFL);
}

void interrupt_release(void) {
    release(SIGINT);
    release(SIGTERM);
    release(SIGHUP);
}

int interrupt_signal(void) {
    return caught;
}
