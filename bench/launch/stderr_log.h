/* What a launcher and its agent write to stderr. It is held back, so that a failure on many ranks
 * reaches the user once, and it needs no reader while ranks are timed. */
#ifndef XPORT_BENCH_LAUNCH_STDERR_LOG_H
#define XPORT_BENCH_LAUNCH_STDERR_LOG_H

#include <jansson.h>
#include <stdbool.h>

#include "core/xport.h"

/* Zeroed, it holds nothing. */
typedef struct stderr_log {
    bool open;
    int fd;
} stderr_log;

int stderr_log_open(stderr_log *out, xp_error *why);
void stderr_log_close(stderr_log *log);

/* Appends the last line, if there is one, to `why`, which may be NULL. */
void stderr_log_explain(const stderr_log *log, xp_error *why);

/* Prints the lines that are not yet in the set `seen`, and adds them. */
void stderr_log_relay(const stderr_log *log, const char *host, json_t *seen);

#endif
