#ifndef XPORT_TOOLS_ANALYSIS_DIFFERENCES_H
#define XPORT_TOOLS_ANALYSIS_DIFFERENCES_H

#include <jansson.h>

/* Adds {what, old, new} to the object `found`, once each, for every leaf that differs between two
 * values, either of which may be NULL. `what` is `path` and the keys down to the leaf. */
void differences_add(json_t *found, const char *path, json_t *old, json_t *changed);

#endif
