/* Comparing rounds that did not run in pairs, on a machine that may have changed in between. */
#ifndef XPORT_TOOLS_ANALYSIS_DRIFT_H
#define XPORT_TOOLS_ANALYSIS_DRIFT_H

#include "tools/analysis/gate.h"

/* The median of all pairwise log-ratios, with Mann and Whitney's interval. For a speed that is
 * widened by the drift: the double at `arg` (0.05 is 5%), or more if either run moved by more
 * between its halves. */
gate_estimator drift_log_ratio;

#endif
