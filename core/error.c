#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

static const char *remedy(int code) {
    switch (code) {
        case EMFILE:
            return "; raise the limit on open files (ulimit -n)";
        case EADDRINUSE:
            return "; choose another port, or 0 for any";
        case EADDRNOTAVAIL:
            return "; use an address of this host (ip address)";
        case ECONNREFUSED:
            return "; check that a server listens at that address";
        case ENETUNREACH:
        case EHOSTUNREACH:
            return "; check the address and the route to it";
        default:
            return "";
    }
}

int xp_error_set(xp_error *why, int code, const char *format, ...) {
    if (!why) return code;
    va_list args;
    va_start(args, format);
    why->code = code;
    vsnprintf(why->text, sizeof why->text, format, args);
    va_end(args);
    return code;
}

int xp_error_errno(xp_error *why, const char *format, ...) {
    const int code = errno ? errno : EIO;
    char action[XP_ERROR_MAX];
    char buffer[128];
    va_list args;
    va_start(args, format);
    vsnprintf(action, sizeof action, format, args);
    va_end(args);
    return xp_error_set(why, -code, "%s: %s%s", action, strerror_r(code, buffer, sizeof buffer),
                        remedy(code));
}

int xp_error_unpinned(xp_error *why, const char *format, ...) {
    char what[XP_ERROR_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return xp_error_set(why, -ENOMEM, "cannot pin %s: out of memory", what);
    }
    return xp_error_set(why, -ENOMEM,
                        "cannot pin %s: the locked-memory limit is %zu bytes; raise it (ulimit -l)",
                        what, (size_t)limit.rlim_cur);
}
