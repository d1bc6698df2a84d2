/* Output files that are replaced whole or not at all, and streams. */
#ifndef XPORT_TOOLS_REPORT_OUTFILE_H
#define XPORT_TOOLS_REPORT_OUTFILE_H

#include <stdbool.h>

#include "core/xport.h"
#include "tools/report/markup.h"

/* Whether outfile_write() can be expected to work. It changes nothing. */
int outfile_check(const char *path, xp_error *why);

/* Fails if writing `path` would cost `other`, which is an input or another output. */
int outfile_check_apart(const char *path, const char *other, xp_error *why);

/* A device, a pipe or an open descriptor, which is written in place, and so only once. */
bool outfile_is_stream(const char *path);

/* How long a stream may go unread. Stdout may for ever, since its reader may be a pager. */
typedef struct patience {
    uint64_t ns;
    int (*interrupted)(void); /* optional: once it is not 0, any stream has only half a second */
} patience;

int outfile_write(const char *path, printer *print, const json_t *what, patience limit,
                  xp_error *why);

#endif
