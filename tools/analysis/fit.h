/* Cost models and cliffs, from sweeps over sizes. */
#ifndef XPORT_TOOLS_ANALYSIS_FIT_H
#define XPORT_TOOLS_ANALYSIS_FIT_H

#include <jansson.h>

/* From costed_records(), a new object with "fits" and "cliffs", the steepest cliff first. */
json_t *fit_sweeps(const json_t *records);

#endif
