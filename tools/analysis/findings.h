/* Likely causes, read from a result document, live or saved. */
#ifndef XPORT_TOOLS_ANALYSIS_FINDINGS_H
#define XPORT_TOOLS_ANALYSIS_FINDINGS_H

#include <jansson.h>
#include <stdbool.h>

/* The labels of the records that `compare --deep` adds start with this. */
#define DEEP_PREFIX "deep "

bool record_is_deep(const json_t *record);

/* A new array of {rule, transport, evidence, next}: the strongest case of each rule for each
 * transport. It reads the records' raw rounds, and changes nothing. */
json_t *findings_of(const json_t *document);

#endif
