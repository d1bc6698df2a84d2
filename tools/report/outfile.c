#include "tools/report/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "bench/base/clock.h"
#include "bench/base/must.h"
#include "core/error.h"

#define READER_POLL_MS 10
#define HURRIED_NS (XP_SECOND / 2)

/* Where a path leads. */
typedef struct target {
    char folder[PATH_MAX];
    char path[PATH_MAX + NAME_MAX + 1]; /* with no links, unless it is one in /proc */
    bool exists;
    struct stat info;
    bool is_stream;
    int descriptor; /* of this process, or -1 */
} target;

typedef struct draft {
    char path[PATH_MAX + NAME_MAX + 8];
    int fd;
} draft;

static int cannot_write(const char *path, xp_error *why) {
    return xp_error_errno(why, "cannot write %s", path);
}

static bool refuse(int code) {
    errno = code;
    return false;
}

/* Unlike realpath(), it reaches a file that is yet to be made, and stops at a descriptor. */
static bool follow_links(const char *path, target *out) {
    char next[2 * PATH_MAX];
    snprintf(next, sizeof next, "%s", path);
    for (int hops = 0; hops <= MAXSYMLINKS; hops++) {
        char name[NAME_MAX + 1];
        char link[PATH_MAX] = "";
        struct statfs system;
        if (*next && strchr(next, '\0')[-1] == '/') return refuse(EISDIR);
        snprintf(name, sizeof name, "%s", basename(next));
        if (!realpath(dirname(next), out->folder) || statfs(out->folder, &system)) return false;
        snprintf(out->path, sizeof out->path, "%s/%s", out->folder, name);
        if (readlink(out->path, link, sizeof link - 1) < 0) return true;
        if (system.f_type == PROC_SUPER_MAGIC) {
            out->is_stream = true;
            if (realpath("/proc/self/fd", link) && !strcmp(link, out->folder))
                out->descriptor = (int)strtol(name, NULL, 10);
            return true;
        }
        snprintf(next, sizeof next, "%s/%s", *link == '/' ? "" : out->folder, link);
    }
    return refuse(ELOOP);
}

static bool target_find(const char *path, target *out) {
    *out = (target){.descriptor = -1};
    out->exists = stat(path, &out->info) == 0;
    if (!out->exists && errno != ENOENT) return false;
    if (S_ISDIR(out->info.st_mode)) return refuse(EISDIR);
    out->is_stream = out->exists && !S_ISREG(out->info.st_mode);
    return follow_links(path, out);
}

bool outfile_is_stream(const char *path) {
    target goal;
    return target_find(path, &goal) && goal.is_stream;
}

static mode_t new_file_mode(void) {
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* In another's sticky folder, rename() wants the file's owner or privilege, as O_NOATIME does. */
static bool may_replace(const target *goal) {
    struct stat folder;
    if (access(goal->path, W_OK) || stat(goal->folder, &folder)) return false;
    if (!(folder.st_mode & S_ISVTX) || folder.st_uid == geteuid()) return true;
    const int fd = open(goal->path, O_WRONLY | O_NOATIME | O_CLOEXEC);
    return fd >= 0 && !close(fd);
}

/* Only root can give a file away, but a member can keep its group. */
static bool keep_owner(int fd, const struct stat *old) {
    return !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);
}

static bool draft_open(const target *goal, draft *out) {
    if (goal->exists && !may_replace(goal)) return false;
    snprintf(out->path, sizeof out->path, "%s.XXXXXX", goal->path);
    out->fd = mkstemp(out->path);
    if (out->fd < 0) return false;
    fchmod(out->fd, goal->exists ? goal->info.st_mode & ACCESSPERMS : new_file_mode());
    if (goal->exists) keep_owner(out->fd, &goal->info);
    return true;
}

static bool may_write(const target *goal) {
    if (goal->descriptor >= 0) {
        const bool inherited = !(fcntl(goal->descriptor, F_GETFD) & FD_CLOEXEC);
        const bool writable = (fcntl(goal->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
        return (inherited && writable) || refuse(EBADF);
    }
    if (goal->is_stream) return !access(goal->path, W_OK);
    draft trial;
    if (!draft_open(goal, &trial)) return false;
    close(trial.fd);
    unlink(trial.path);
    return true;
}

int outfile_check(const char *path, xp_error *why) {
    if (!strcmp(path, "-"))
        return xp_error_set(why, -EINVAL, "cannot write -: name a file, or /dev/stdout");
    target goal;
    return target_find(path, &goal) && may_write(&goal) ? 0 : cannot_write(path, why);
}

int outfile_check_apart(const char *path, const char *other, xp_error *why) {
    target a;
    target b;
    if (!target_find(path, &a) || !target_find(other, &b) || (a.is_stream && b.is_stream)) return 0;
    const bool same = a.exists && b.exists
                          ? a.info.st_dev == b.info.st_dev && a.info.st_ino == b.info.st_ino
                          : !strcmp(a.path, b.path);
    if (!same) return 0;
    return xp_error_set(why, -EINVAL, "writing %s would overwrite %s: name another file", path,
                        other);
}

static bool replace(const target *goal, printer *print, const json_t *what) {
    draft next;
    if (!draft_open(goal, &next)) return false;
    FILE *file = must(fdopen(next.fd, "w"));
    print(what, file);
    const bool written = !fflush(file) && !ferror(file) && !fsync(next.fd);
    if (!fclose(file) && written && !rename(next.path, goal->path)) return true;
    const int code = errno;
    unlink(next.path);
    return refuse(code);
}

static bool may_wait(patience limit, uint64_t since_ns) {
    const bool hurried = limit.interrupted && limit.interrupted();
    return clock_now() - since_ns < (hurried ? HURRIED_NS : limit.ns) || refuse(ETIME);
}

/* Nothing announces a FIFO's first reader. */
static int stream_open(const target *goal, patience limit) {
    if (goal->descriptor >= 0) return fcntl(goal->descriptor, F_DUPFD_CLOEXEC, 0);
    for (const uint64_t since = clock_now();; poll(NULL, 0, READER_POLL_MS)) {
        const int fd = open(goal->path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (fd >= 0 || errno != ENXIO || !S_ISFIFO(goal->info.st_mode)) return fd;
        if (!may_wait(limit, since)) return -1;
    }
}

/* An inherited descriptor must stay blocking, but a pipe that has room takes PIPE_BUF at once. */
static bool stream_put(int fd, const char *text, patience limit) {
    for (const char *end = strchr(text, '\0'); text < end;) {
        const uint64_t since = clock_now();
        while (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, READER_POLL_MS) <= 0) {
            if (!may_wait(limit, since)) return false;
        }
        const ssize_t count = write(fd, text, MIN((size_t)(end - text), PIPE_BUF));
        if (count < 0 && errno != EAGAIN) return false;
        text += MAX(count, 0);
    }
    return true;
}

static bool stream(const target *goal, printer *print, const json_t *what, patience limit) {
    fflush(stdout);
    if (goal->descriptor == STDOUT_FILENO) limit.ns = UINT64_MAX;
    const int fd = stream_open(goal, limit);
    if (fd < 0) return false;
    char *text = capture(print, what);
    const bool written = stream_put(fd, text, limit);
    free(text);
    return !close(fd) && written;
}

int outfile_write(const char *path, printer *print, const json_t *what, patience limit,
                  xp_error *why) {
    target goal;
    if (target_find(path, &goal) &&
        (goal.is_stream ? stream(&goal, print, what, limit) : replace(&goal, print, what))) {
        return 0;
    }
    if (errno == ETIME) return xp_error_set(why, -ETIME, "cannot write %s: nobody reads it", path);
    return cannot_write(path, why);
}
