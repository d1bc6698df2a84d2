/* Two saved runs, judged cell by cell. */
#ifndef XPORT_TOOLS_ANALYSIS_SAVED_H
#define XPORT_TOOLS_ANALYSIS_SAVED_H

#include <jansson.h>

/* A new document["regress"], yet to be concluded. `drift` is as in drift.h. */
json_t *saved_judge(const json_t *old, const json_t *changed, double threshold, double drift);

#endif
