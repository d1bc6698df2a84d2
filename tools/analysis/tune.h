/* The choices of `xport tune`, from result records alone. docs/tune.md has the rules and keys. */
#ifndef XPORT_TOOLS_ANALYSIS_TUNE_H
#define XPORT_TOOLS_ANALYSIS_TUNE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct tune_terms {
    size_t sizes;    /* a candidate with fewer records has failed */
    size_t rounds;   /* and so has one with fewer rounds */
    uint64_t memory; /* pinned by all ranks together; 0: no budget */
} tune_terms;

/* Each candidate is an object with a "row" of `results`, and the first is the one to beat. Adds
 * their figures and "outcome". */
void tune_weigh(json_t *candidates, const json_t *results, tune_terms terms);

/* Those weighed candidates that lack rounds, with no failure in `document`, are "interrupted". */
void tune_interrupt(json_t *candidates, const json_t *document);

/* Whether, after those rounds of `planned`, none could beat the first by winning all the rest. */
bool tune_futile(const json_t *candidates, const json_t *results, tune_terms terms, size_t planned);

/* These take weighed candidates. */
bool tune_outcome_is(const json_t *candidate, const char *outcome);

/* The index of the one to go on with: 0, unless another has shown itself better. */
size_t tune_choose(const json_t *candidates);

/* Of the starting spec and the tuned one: "faster", "fits" or "steadier" if the tuned one is to be
 * used, "as good", "slower" or "unconfirmed" if it is not, and "none" if neither can be. */
const char *tune_verdict(const json_t *start, const json_t *tuned);
bool tune_verdict_adopts(const char *verdict);

#endif
