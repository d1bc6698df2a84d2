#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
