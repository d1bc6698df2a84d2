/* What a record's rounds say of single ranks and hosts. */
#ifndef XPORT_TOOLS_ANALYSIS_RANKS_H
#define XPORT_TOOLS_ANALYSIS_RANKS_H

#include <jansson.h>

/* Adds or replaces "pairs", or "steps" and "slow_hosts", where the rounds have the means. */
void summarise_ranks(json_t *record);

#endif
