/* `compare --deep`: the measurements that the findings' rules need. */
#ifndef XPORT_TOOLS_XPORT_DEEP_H
#define XPORT_TOOLS_XPORT_DEEP_H

#include "tools/xport/campaign.h"

extern const flag deep_flags[];

/* Adds rows for each stack among the specs, once the other cells are placed. */
void deep_add_cells(campaign *job);

#endif
