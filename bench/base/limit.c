#include "bench/base/limit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "core/error.h"

/* For what libraries open in passing, and fail on with errors that name something else. */
#define SPARE_DESCRIPTORS 16

/* The kernel hands out the lowest free number, so this one is open only if all below it were. */
int limit_check_descriptors(xp_error *why) {
    const int limit = getdtablesize();
    if (fcntl(limit - MIN(SPARE_DESCRIPTORS, limit / 4), F_GETFD) < 0) return 0;
    errno = EMFILE;
    return xp_error_errno(why, "a limit of %d descriptors is too low for these connections", limit);
}

int limit_cannot_start(xp_error *why, const char *what) {
    if (errno != EAGAIN) return xp_error_errno(why, "cannot start %s", what);
    return xp_error_set(why, -EAGAIN,
                        "cannot start %s: too many processes and threads; raise the limit "
                        "(ulimit -u, or the cgroup's pids.max)",
                        what);
}
