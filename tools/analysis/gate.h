/* Whether a change made things worse. docs/regress.md has the rules, and the layout of "regress".
 */
#ifndef XPORT_TOOLS_ANALYSIS_GATE_H
#define XPORT_TOOLS_ANALYSIS_GATE_H

#include <jansson.h>
#include <stdbool.h>

#include "tools/analysis/stats.h"

/* One figure in each round of two records. All are positive, or NaN where a round lacks it. */
typedef struct gate_samples {
    const double *base;
    size_t base_count;
    const double *changed;
    size_t changed_count;
    bool timed; /* a speed, which drifts with the machine; otherwise a count */
} gate_samples;

/* log(changed / base), and an interval that holds with `confidence`, or NaN ends if none does. */
typedef estimate gate_estimator(const gate_samples *samples, double confidence, const void *arg);

/* For rounds that ran in pairs. It has no use for `arg`. */
gate_estimator gate_paired;

typedef struct gate_rules {
    double threshold; /* 0.1 is 10% */
    size_t tests;     /* that share the 5% error rate: the cells, times the looks at each */
    gate_estimator *log_ratio;
    const void *arg;
} gate_rules;

/* A new entry of "cells", from the raw rounds of two records:
 * {pattern, size, ranks, peers, label?, base, new (the specs), emulated, rounds: [base, new],
 * verdict, figures: [{name, unit, base, new, ratio: {value, low, high}, threshold, verdict}],
 *  paths: {base, new, changed}, notes: [sentence]} */
json_t *gate_judge(const json_t *base, const json_t *changed, const gate_rules *rules);

/* Whether more rounds would add nothing to that entry. */
bool gate_settled(const json_t *entry);

/* A new document["regress"], whose arrays the caller fills:
 * {mode, threshold, method (a sentence), cells: [entry], missing: [{cell, why}],
 *  differences: [{what, old, new}], notes: [sentence]}
 * `old` and `new` are any JSON values. `cell` is text, as from gate_cell_name(). */
json_t *gate_new(const char *mode, double threshold, const char *method);

/* A new string, such as "stream 64k, 4 peers", for a record or an entry. */
json_t *gate_cell_name(const json_t *record);

/* Sets its "verdict", and returns the exit status. The first that applies: a cell regressed (1),
 * one is missing or there are none (3), one is inconclusive (4). */
int gate_conclude(json_t *regress);

#endif
