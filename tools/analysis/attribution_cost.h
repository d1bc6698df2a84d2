/* A record as one cost, so that latency and rates compare alike: the microseconds of half a round
 * trip in pingpong, and of one message in a stream. */
#ifndef XPORT_TOOLS_ANALYSIS_ATTRIBUTION_COST_H
#define XPORT_TOOLS_ANALYSIS_ATTRIBUTION_COST_H

#include <jansson.h>
#include <stdbool.h>

#include "tools/analysis/stats.h"

bool is_floor(const json_t *record);
bool is_pingpong(const json_t *record);
bool is_batched(const json_t *record);

/* A new array of the records that have a cost, less those that `compare` runs for other ends. */
json_t *costed_records(const json_t *document);

double cost_of(const json_t *record);
/* NaN if the record lacks the round of that number. */
double cost_in_round(const json_t *record, const json_t *number);

/* Over the rounds that both have: a's cost over b's, among `tests` such ratios, and a's less b's.
 */
estimate cost_ratio(const json_t *a, const json_t *b, size_t tests);
estimate cost_difference(const json_t *a, const json_t *b);

#endif
