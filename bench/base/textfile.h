#ifndef XPORT_BENCH_BASE_TEXTFILE_H
#define XPORT_BENCH_BASE_TEXTFILE_H

#include <stdbool.h>

#include "core/xport.h"

/* The whole file, to be freed, less any byte-order mark and with every line ending in '\n'. NULL,
 * with -EINVAL, if it cannot be read, is not text, or is above `max_mib` MiB. */
char *textfile_read(const char *path, size_t max_mib, xp_error *why);

/* Reads the first line of the file that `format` names. */
bool textfile_line(char *out, size_t cap, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
