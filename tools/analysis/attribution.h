/* Stack or hardware: what a result document says of it. */
#ifndef XPORT_TOOLS_ANALYSIS_ATTRIBUTION_H
#define XPORT_TOOLS_ANALYSIS_ATTRIBUTION_H

#include <jansson.h>

/* Adds or replaces "attribution" and "verdict", from the summarised "results", the "hosts" and the
 * "findings". */
void attribute(json_t *document);

/* A new array of sentences. */
json_t *attribution_verdict(const json_t *attribution);

#endif
