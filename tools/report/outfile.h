/* Output files that are replaced whole or not at all. */
#ifndef XPORT_TOOLS_REPORT_OUTFILE_H
#define XPORT_TOOLS_REPORT_OUTFILE_H

#include <stdbool.h>

#include "core/xport.h"
#include "tools/report/markup.h"

/* Whether outfile_write() can be expected to work. It changes nothing. */
int outfile_check(const char *path, xp_error *why);

/* A device or a pipe, which is written in place, and so only once. */
bool outfile_is_stream(const char *path);

int outfile_write(const char *path, printer *print, const json_t *what, xp_error *why);

#endif
