#include "transports/ucx/host.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define asm __asm__ /* UCX's headers are written in GNU C */
#include <ucs/debug/debug.h>
#include <ucs/debug/log_def.h>

static struct sigaction actions_before[NSIG];
static stack_t stack_before;
static bool log_to_file;

static _Thread_local char logged[XP_ERROR_MAX];
static _Thread_local bool logged_is_new;
static _Thread_local bool starved;

/* The plugin is linked with -z initfirst, so this runs before the constructor of libucs. If the
 * application had loaded UCX already, nothing changes afterwards and nothing is undone. */
__attribute__((constructor)) static void remember_signals(void) {
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &actions_before[number]);
    sigaltstack(NULL, &stack_before);
}

static void restore_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        /* Through UCX, which would otherwise put back its saved handlers again at exit. */
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != actions_before[number].sa_handler)
            ucs_debug_disable_signal(number);
    }
    sigaltstack(&stack_before, NULL);
}

__attribute__((format(printf, 6, 0))) static ucs_log_func_rc_t capture(
    const char *file, unsigned line, const char *function, ucs_log_level_t level,
    const ucs_log_component_config_t *component, const char *format, va_list arguments) {
    (void)file, (void)line, (void)function, (void)component;
    starved |= strstr(format, "Failed to allocate memory pool") != NULL;
    if (level == UCS_LOG_LEVEL_ERROR && !logged_is_new)
        logged_is_new = vsnprintf(logged, sizeof logged, format, arguments) > 0;
    return log_to_file || level == UCS_LOG_LEVEL_FATAL ? UCS_LOG_FUNC_RC_CONTINUE
                                                       : UCS_LOG_FUNC_RC_STOP;
}

static void restore(void) {
    restore_signals();
    const char *file = getenv("UCX_LOG_FILE");
    log_to_file = file != NULL && file[0] != '\0';
    ucs_log_push_handler(capture);
}

void ucx_host_restore(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, restore);
}

const char *ucx_log_take(void) {
    const bool is_new = logged_is_new;
    logged_is_new = false;
    return is_new ? logged : "";
}

bool ucx_pool_starved(void) {
    const bool was = starved;
    starved = false;
    return was;
}

static int errno_of(ucs_status_t status) {
    switch (status) {
        case UCS_ERR_NO_MEMORY:
            return -ENOMEM;
        case UCS_ERR_INVALID_PARAM:
            return -EINVAL;
        case UCS_ERR_NO_DEVICE:
            return -ENODEV;
        case UCS_ERR_UNREACHABLE:
            return -EHOSTUNREACH;
        case UCS_ERR_REJECTED:
            return -ECONNREFUSED;
        case UCS_ERR_NOT_CONNECTED:
        case UCS_ERR_CONNECTION_RESET:
        case UCS_ERR_ENDPOINT_TIMEOUT: /* how a transport reports any lost peer */
            return -ECONNRESET;
        case UCS_ERR_TIMED_OUT:
            return -ETIMEDOUT;
        default:
            return -EIO;
    }
}

int ucx_error(xp_error *why, ucs_status_t status, const char *doing) {
    const char *log = ucx_log_take();
    return xp_error_set(why, errno_of(status), "%s: %s%s%s", doing, ucs_status_string(status),
                        log[0] != '\0' ? "; UCX says: " : "", log);
}
