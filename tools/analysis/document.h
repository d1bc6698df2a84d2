#ifndef XPORT_TOOLS_ANALYSIS_DOCUMENT_H
#define XPORT_TOOLS_ANALYSIS_DOCUMENT_H

#include <jansson.h>

#include "core/xport.h"

#define DOCUMENT_FORMAT 1
#define DOCUMENT_MIB_MAX 512

/* A saved result document, or NULL with -EINVAL and the reason. */
json_t *document_load(const char *path, xp_error *why);

#endif
