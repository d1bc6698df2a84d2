/* Runs the stages of `xport tune`. */
#ifndef XPORT_TOOLS_XPORT_TUNE_SEARCH_H
#define XPORT_TOOLS_XPORT_TUNE_SEARCH_H

#include "tools/xport/campaign.h"

/* Runs and finishes a copy of `job`, which has only its flags set. `memory` is 0 for no budget.
 * Returns the exit status, which a candidate that fails does not affect. */
int tune_search(const campaign *job, uint64_t memory);

#endif
