#include "tools/analysis/tune.h"

#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/document.h"
#include "tools/analysis/summary.h"

typedef struct tally {
    double *rates; /* by round, the geometric mean over sizes; all NaN if it failed */
    double rnr;    /* NaN if it is not counted, as is `pinned` */
    double pinned;
    bool whole;
} tally;

static tally tally_of(const json_t *results, const json_t *candidate, tune_terms terms) {
    tally sum = {.rates = must_calloc(terms.rounds, sizeof(double)), .pinned = NAN};
    size_t sizes = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *record = json_array_get(results, i);
        const json_t *rounds = json_object_get(record, "rounds");
        if (get_count(record, "row") != get_count(candidate, "row")) continue;
        if (json_array_size(rounds) != terms.rounds) continue;
        sizes++;
        for (size_t n = 0; n < terms.rounds; n++) {
            const json_t *round = json_array_get(rounds, n);
            const json_t *counters = json_object_get(round, "counters");
            sum.rates[n] += log(metric_value(round, METRIC_MESSAGES));
            sum.rnr += get_real(counters, "rnr");
            sum.pinned = fmax(sum.pinned, get_real(counters, "pinned_bytes"));
        }
    }
    sum.whole = sizes == terms.sizes;
    if (!sum.whole) sum.rnr = sum.pinned = NAN;
    for (size_t n = 0; n < terms.rounds; n++) {
        sum.rates[n] = sum.whole ? exp(sum.rates[n] / (double)sizes) : (double)NAN;
    }
    return sum;
}

static bool is_over(const tally *sum, uint64_t memory) {
    return memory && sum->pinned > (double)memory;
}

static const char *outcome_of(const tally *sum, uint64_t memory) {
    if (!sum->whole) return "failed";
    if (is_over(sum, memory)) return "over budget";
    return sum->rnr > 0 ? "starves" : "runs";
}

static json_t *new_tallied(double count) {
    return isnan(count) ? json_null() : new_count((uint64_t)count);
}

void tune_weigh(json_t *candidates, const json_t *results, tune_terms terms) {
    const size_t count = json_array_size(candidates);
    const tally first = tally_of(results, json_array_get(candidates, 0), terms);
    for (size_t i = 0; i < count; i++) {
        json_t *candidate = json_array_get(candidates, i);
        const tally sum = tally_of(results, candidate, terms);
        const estimate logs = stats_log_ratio(sum.rates, first.rates, terms.rounds, count - 1);

        const estimate rate =
            stats_median(sum.rates, terms.rounds, STATS_CONFIDENCE); /* unpairs them */
        json_object_update_new(
            candidate, json_pack("{so so so so so ss}", "rounds", new_count(terms.rounds),
                                 "messages_per_s", new_estimate(rate), "gain",
                                 i ? new_estimate(estimate_exp(logs)) : json_null(), "rnr",
                                 new_tallied(sum.rnr), "pinned_bytes", new_tallied(sum.pinned),
                                 "outcome", outcome_of(&sum, terms.memory)));
        free(sum.rates);
    }
    free(first.rates);
}

void tune_interrupt(json_t *candidates, const json_t *document) {
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        json_t *candidate = json_array_get(candidates, i);
        if (!tune_outcome_is(candidate, "failed")) continue;
        if (last_of_row(json_object_get(document, "failures"), candidate)) continue;
        const json_t *record = last_of_row(json_object_get(document, "results"), candidate);
        const size_t rounds = json_array_size(json_object_get(record, "rounds"));
        json_object_update_new(
            candidate, json_pack("{ss so}", "outcome", "interrupted", "rounds", new_count(rounds)));
    }
}

static bool could_win(const tally *rival, const tally *first, size_t done, size_t planned,
                      size_t tests) {
    double *ours = must_calloc(2 * planned, sizeof *ours);
    double *theirs = ours + planned;
    for (size_t n = 0; n < planned; n++) {
        ours[n] = n < done ? rival->rates[n] : 2;
        theirs[n] = n < done ? first->rates[n] : 1;
    }
    const bool could = stats_log_ratio(ours, theirs, planned, tests).low > 0;
    free(ours);
    return could;
}

bool tune_futile(const json_t *candidates, const json_t *results, tune_terms terms,
                 size_t planned) {
    const size_t count = json_array_size(candidates);
    const tally first = tally_of(results, json_array_get(candidates, 0), terms);
    bool futile = first.whole && !is_over(&first, terms.memory);
    for (size_t i = 1; i < count && futile; i++) {
        const tally rival = tally_of(results, json_array_get(candidates, i), terms);
        futile = is_over(&rival, terms.memory) ||
                 !could_win(&rival, &first, terms.rounds, planned, count - 1);
        free(rival.rates);
    }
    free(first.rates);
    return futile;
}

bool tune_outcome_is(const json_t *candidate, const char *outcome) {
    return text_is(candidate, "outcome", outcome);
}

static bool is_usable(const json_t *candidate) {
    return tune_outcome_is(candidate, "runs") || tune_outcome_is(candidate, "starves");
}

/* Speed does not excuse starving where the first did not. */
static bool beats(const json_t *candidate, const json_t *first) {
    if (!is_usable(candidate)) return false;
    if (!is_usable(first)) return true;
    if (tune_outcome_is(candidate, "starves") && !tune_outcome_is(first, "starves")) return false;
    return get_estimate(candidate, "gain").low > 1;
}

/* To leave a first that cannot be used, speed is given up before freedom from starving. */
static bool is_preferred(const json_t *candidate, const json_t *other, const json_t *first) {
    const bool runs = tune_outcome_is(candidate, "runs");
    if (!is_usable(first) && runs != tune_outcome_is(other, "runs")) return runs;
    return get_estimate(candidate, "messages_per_s").value >
           get_estimate(other, "messages_per_s").value;
}

size_t tune_choose(const json_t *candidates) {
    const json_t *first = json_array_get(candidates, 0);
    size_t best = 0;
    for (size_t i = 1; i < json_array_size(candidates); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        if (!beats(candidate, first)) continue;
        if (!best || is_preferred(candidate, json_array_get(candidates, best), first)) best = i;
    }
    return best;
}

const char *tune_verdict(const json_t *start, const json_t *tuned) {
    if (!is_usable(start)) return is_usable(tuned) ? "fits" : "none";
    if (beats(tuned, start)) return "faster";
    if (!is_usable(tuned)) return "unconfirmed";
    if (get_estimate(tuned, "gain").high < 1) return "slower";
    if (tune_outcome_is(start, "starves") == tune_outcome_is(tuned, "starves")) return "as good";
    return tune_outcome_is(start, "starves") ? "steadier" : "unconfirmed";
}

bool tune_verdict_adopts(const char *verdict) {
    return !strcmp(verdict, "faster") || !strcmp(verdict, "fits") || !strcmp(verdict, "steadier");
}
