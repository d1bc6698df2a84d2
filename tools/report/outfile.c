#include "tools/report/outfile.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"

typedef struct draft {
    char target[PATH_MAX];
    char path[PATH_MAX + 8];
    int fd;
} draft;

static int cannot_write(const char *path, xp_error *why) {
    return xp_error_errno(why, "cannot write %s", path);
}

bool outfile_is_stream(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

static mode_t new_file_mode(void) {
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* The draft lies beside what a link points to, and takes its permissions. */
static bool draft_open(const char *path, draft *out) {
    struct stat info = {.st_mode = new_file_mode()};
    if (realpath(path, out->target)) {
        if (stat(path, &info) || access(path, W_OK)) return false;
        errno = EISDIR;
        if (S_ISDIR(info.st_mode)) return false;
    } else if (errno == ENOENT) {
        snprintf(out->target, sizeof out->target, "%s", path);
    } else {
        return false;
    }
    snprintf(out->path, sizeof out->path, "%s.XXXXXX", out->target);
    out->fd = mkstemp(out->path);
    if (out->fd >= 0) fchmod(out->fd, info.st_mode & ACCESSPERMS);
    return out->fd >= 0;
}

int outfile_check(const char *path, xp_error *why) {
    if (!strcmp(path, "-"))
        return xp_error_set(why, -EINVAL, "cannot write -: name a file, or /dev/stdout");
    if (outfile_is_stream(path)) return access(path, W_OK) ? cannot_write(path, why) : 0;
    draft trial;
    if (!draft_open(path, &trial)) return cannot_write(path, why);
    close(trial.fd);
    unlink(trial.path);
    return 0;
}

static bool write_and_close(FILE *file, printer *print, const json_t *what, bool sync) {
    if (!file) return false;
    print(what, file);
    const bool written = !fflush(file) && !ferror(file) && !(sync && fsync(fileno(file)));
    return !fclose(file) && written;
}

int outfile_write(const char *path, printer *print, const json_t *what, xp_error *why) {
    if (outfile_is_stream(path)) {
        return write_and_close(fopen(path, "we"), print, what, false) ? 0 : cannot_write(path, why);
    }
    draft next;
    if (!draft_open(path, &next)) return cannot_write(path, why);
    if (write_and_close(fdopen(next.fd, "w"), print, what, true) &&
        !rename(next.path, next.target)) {
        return 0;
    }
    const int rc = cannot_write(path, why);
    unlink(next.path);
    return rc;
}
