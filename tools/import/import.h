/* The output of OSU, perftest and IMB as a result document. See docs/importing.md. */
#ifndef XPORT_TOOLS_IMPORT_IMPORT_H
#define XPORT_TOOLS_IMPORT_IMPORT_H

#include <jansson.h>

#include "core/xport.h"

/* `text` is from textfile_read(). A new document, or NULL with -EINVAL and "PATH, line N: reason".
 * Records share their `settings` and `link`: replace those, and do not change them in place. */
json_t *import_text(const char *path, const char *text, xp_error *why);

#endif
