/* The gate on two specs, measured now in pairs of rounds. */
#ifndef XPORT_TOOLS_XPORT_REGRESS_LIVE_H
#define XPORT_TOOLS_XPORT_REGRESS_LIVE_H

#include "tools/analysis/gate.h"
#include "tools/xport/campaign.h"

enum { BASE, NEW, SIDES };

/* Starts zeroed. */
typedef struct live_gate {
    campaign job; /* first, for its hook */
    /* From live_gate_flags and the campaign's. */
    const char *specs[SIDES];
    text_list variables[SIDES];
    uint64_t budget;

    gate_rules rules;
    uint64_t round_ns;    /* when the round began */
    uint64_t deadline_ns; /* of the cell */
} live_gate;

extern const flag live_gate_flags[];

/* A NULL pattern is the standard suite. Leaves job.document with "regress", unless nothing could
 * be tried, and returns the exit status. */
int regress_live(live_gate *live, const char *pattern_name, double threshold);

#endif
