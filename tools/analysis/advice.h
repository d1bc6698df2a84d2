/* Which backend suits an application: a ranking of records that ran the same traffic. */
#ifndef XPORT_TOOLS_ANALYSIS_ADVICE_H
#define XPORT_TOOLS_ANALYSIS_ADVICE_H

#include <jansson.h>
#include <stdbool.h>

typedef enum advice_goal { GOAL_LATENCY, GOAL_TAIL, GOAL_THROUGHPUT, GOAL_CPU } advice_goal;

/* Of a record or an entry of the ranking. On an emulated processor the other wires are marked
 * emulated too, but they stand for what the application would really use. */
bool on_emulated_device(const json_t *row);

/* A new object, described in docs/advise.md, from summarised "results" and "failures". */
json_t *advice_of(const json_t *document, advice_goal goal, bool crosses_hosts);

#endif
