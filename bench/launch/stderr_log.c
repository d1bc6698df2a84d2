#include "bench/launch/stderr_log.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/must.h"
#include "core/error.h"

/* Writes past this fail. Only the pages that are written take memory. */
#define LOG_MAX (4 << 20)
#define SEEN_MAX 4096
#define LINE_ENDS "\r\n"

int stderr_log_open(stderr_log *out, xp_error *why) {
    out->fd = memfd_create("stderr", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    out->open = out->fd >= 0;
    if (out->open && !ftruncate(out->fd, LOG_MAX) && !fcntl(out->fd, F_ADD_SEALS, F_SEAL_GROW)) {
        return 0;
    }
    const int rc = xp_error_errno(why, "cannot keep the launcher's messages");
    stderr_log_close(out);
    return rc;
}

void stderr_log_close(stderr_log *log) {
    if (log->open) close(log->fd);
    log->open = false;
}

/* Another host wrote it, so nothing in it may steer a terminal. The caller frees it. */
static char *printable_text(const stderr_log *log) {
    const off_t written = log->open ? lseek(log->fd, 0, SEEK_CUR) : 0;
    const size_t size = written > 0 ? (size_t)MIN(written, LOG_MAX) : 0;
    char *text = must_calloc(size + 1, 1);
    const ssize_t len = size ? pread(log->fd, text, size, 0) : 0;
    for (ssize_t i = 0; i < len; i++) {
        if (!isprint((unsigned char)text[i]) && text[i] != '\n' && text[i] != '\r') text[i] = '?';
    }
    return text;
}

void stderr_log_explain(const stderr_log *log, xp_error *why) {
    if (!why) return;
    char *text = printable_text(log);
    const char *last = NULL;
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, LINE_ENDS);
        if (*line) last = line;
    }
    const size_t used = strlen(why->text);
    if (last) snprintf(why->text + used, sizeof why->text - used, ": %s", last);
    free(text);
}

void stderr_log_relay(const stderr_log *log, const char *host, json_t *seen) {
    char *text = printable_text(log);
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, LINE_ENDS);
        if (!*line || json_object_get(seen, line)) continue;
        if (json_object_size(seen) < SEEN_MAX) json_object_set_new(seen, line, json_true());
        fprintf(stderr, "%s: %s\n", host, line);
    }
    free(text);
}
