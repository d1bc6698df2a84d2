#ifndef XPORT_CORE_ERROR_H
#define XPORT_CORE_ERROR_H

#include "core/xport.h"

/* Fills `why`, unless it is NULL, and returns `code`, a negative errno. */
int xp_error_set(xp_error *why, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for the current errno, whose text is appended, with a remedy where one is known. */
int xp_error_errno(xp_error *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* -ENOMEM, with the locked-memory limit and the remedy. `format` says what could not be pinned. */
int xp_error_unpinned(xp_error *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
