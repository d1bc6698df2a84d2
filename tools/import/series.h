/* Which runs in a file make one curve. */
#ifndef XPORT_TOOLS_IMPORT_SERIES_H
#define XPORT_TOOLS_IMPORT_SERIES_H

#include <jansson.h>

/* Runs of a program continue each other if they have the same settings and no size in common, as
 * in a loop over sizes. Where that leaves several series, each record gets its own as "run", such
 * as "2 (qps 8)". */
void series_label(const json_t *records);

#endif
