#include "tools/report/verdict.h"

#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/summary.h"
#include "tools/report/advice.h"
#include "tools/report/facets.h"
#include "tools/report/gate.h"
#include "tools/report/terminal.h"
#include "tools/report/tune.h"

#define LEADERS_MAX 4

/* With `means`, because a rival has nothing else. */
static bool by_mean(const json_t *record, bool means) {
    return means && !isnan(metric_value(record, METRIC_MEAN));
}

static estimate figure_of(const json_t *record, bool means) {
    if (by_mean(record, means)) return metric_estimate(record, METRIC_MEAN);
    if (is_timed(record)) return typical_latency(record);
    return metric_estimate(record, get_count(record, "size") ? METRIC_BYTES : METRIC_MESSAGES);
}

/* Lower is better. */
static double score_of(const json_t *record, bool means) {
    return (is_timed(record) ? 1 : -1) * figure_of(record, means).value;
}

static bool has_figure(const json_t *record) {
    return !isnan(score_of(record, false));
}

static json_t *take_best(json_t *rivals, bool means) {
    size_t best = 0;
    for (size_t i = 1; i < json_array_size(rivals); i++) {
        if (score_of(json_array_get(rivals, i), means) <
            score_of(json_array_get(rivals, best), means))
            best = i;
    }
    json_t *record = json_incref(json_array_get(rivals, best));
    json_array_remove(rivals, best);
    return record;
}

static void print_leader(const json_t *record, json_t *facets, bool means, FILE *out) {
    const bool timed = is_timed(record);
    const bool empty = !get_count(record, "size");
    put_new(figure_text((estimate){figure_of(record, means).value, NAN, NAN}, timed   ? 1
                                                                              : empty ? 1e6
                                                                                      : 1e9),
            PLAIN, out);
    fputs(timed ? " us" : empty ? " M msg/s" : " GB/s", out);
    fputs(by_mean(record, means) ? " (mean) on " : " on ", out);
    put_new(full_name(record, facets, ""), PLAIN, out);
    if (caveats_of(record)) fprintf(out, " (%s)", caveats_text(caveats_of(record)));
}

/* A time is never ranked against a rate, which is all that a row with too few samples has. */
static json_t *rivals_among(const json_t *records) {
    json_t *usual = those_that(records, is_usual);
    json_t *rivals = any_that(usual, is_timed) ? at_commonest_size(usual, is_timed, SMALLEST)
                                               : at_commonest_size(usual, has_figure, LARGEST);
    json_decref(usual);
    return rivals;
}

static void print_pattern_leaders(const json_t *records, FILE *out) {
    json_t *rivals = rivals_among(records);
    json_t *facets = facets_of(rivals);
    const json_t *any = json_array_get(rivals, 0);
    const size_t count = json_array_size(rivals);
    const bool means = any_that(rivals, is_mean_only);
    char size[XP_UNIT_TEXT_MAX];
    if (count) {
        fprintf(out, "%s at size %s%s: ", get_text(any, "pattern"),
                xp_format_size(get_count(any, "size"), size), count > 1 ? ", best first" : "");
    }
    estimate figures[LEADERS_MAX];
    for (size_t i = 0; i < count && i < LEADERS_MAX; i++) {
        json_t *record = take_best(rivals, means);
        figures[i] = figure_of(record, means);
        if (i) fputs("; ", out);
        print_leader(record, facets, means, out);
        json_decref(record);
    }
    if (count > LEADERS_MAX) fprintf(out, "; and %zu more", count - LEADERS_MAX);
    if (count > 1 && figures[0].low <= figures[1].high && figures[1].low <= figures[0].high)
        fputs(". The intervals of the first two overlap", out);
    if (count) fputs(".\n", out);
    json_decref(facets);
    json_decref(rivals);
}

void print_leaders(const json_t *bundle, FILE *out) {
    json_t *patterns = grouped_by(json_object_get(bundle, "results"), "pattern");
    for (void *at = json_object_iter(patterns); at; at = json_object_iter_next(patterns, at))
        print_pattern_leaders(json_object_iter_value(at), out);
    if (json_object_size(patterns) && json_array_size(json_object_get(bundle, "files")) > 1) {
        fputs("The files were not measured side by side, so a small difference may be drift.\n",
              out);
    }
    json_decref(patterns);
}

static bool concludes(const json_t *document) {
    return json_array_size(json_object_get(document, "verdict")) ||
           json_object_get(document, "regress") || json_object_get(document, "tune") ||
           json_object_get(document, "advice");
}

static void print_first_of(const json_t *items, FILE *out) {
    fputs(get_text(json_array_get(items, 0), "transport"), out);
    if (json_array_size(items) > 1) fprintf(out, " and %zu more", json_array_size(items) - 1);
}

static void print_missing(const json_t *rows, const char *how, FILE *out) {
    if (!json_array_size(rows)) return;
    fprintf(out, "%s: ", how);
    print_first_of(rows, out);
    fprintf(out, " (%s).\n", get_text(json_array_get(rows, 0), "cause"));
}

static void print_troubles(const json_t *document, FILE *out) {
    size_t i = 0;
    const json_t *one = NULL;
    json_array_foreach(json_object_get(document, "results"), i, one) {
        if (json_array_size(json_object_get(one, "slow_hosts"))) print_slow_hosts(one, out);
    }
    json_t *rules = new_values(grouped_by(json_object_get(document, "findings"), "rule"));
    json_array_foreach(rules, i, one) {
        const json_t *first = json_array_get(one, 0);
        fputs("Finding on ", out);
        print_first_of(one, out);
        fprintf(out, ": %s. Next: %s\n", get_text(first, "evidence"), get_text(first, "next"));
    }
    json_decref(rules);
    json_array_foreach(json_object_get(document, "problems"), i, one) {
        fprintf(out, "Problem on %s: %s.\n", get_text(one, "host"), get_text(one, "evidence"));
    }
    if (!i && json_object_get(document, "problems")) fputs("No problems found.\n", out);
    print_missing(json_object_get(document, "failures"), "Failed", out);
    print_missing(json_object_get(document, "unavailable"), "Unavailable", out);
    if (json_is_false(json_object_get(document, "complete")))
        fputs("The run is incomplete: some rows are missing, or rest on fewer rounds.\n", out);
}

static void print_conclusions(const json_t *document, FILE *out) {
    const json_t *sentences = json_object_get(document, "verdict");
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        const char *sentence = json_string_value(json_array_get(sentences, i));
        if (sentence) fprintf(out, "%s\n", sentence);
    }
    if (json_object_get(document, "regress")) print_gate_verdict(document, out);
    if (json_object_get(document, "tune")) print_tune_verdict(document, out);
    if (json_object_get(document, "advice")) print_advice(document, out);
    print_if_empty(document, out);
    print_troubles(document, out);
}

void print_verdict(const json_t *bundle, FILE *out) {
    const json_t *files = json_object_get(bundle, "files");
    const bool several = json_array_size(files) > 1;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *document = json_array_get(files, i);
        json_t *prefix = json_sprintf("%s: ", get_text(document, "file"));
        put_lines(capture(print_conclusions, document), several ? json_string_value(prefix) : "",
                  "\n", PLAIN, out);
        json_decref(prefix);
    }
    if (several || !concludes(json_array_get(files, 0))) print_leaders(bundle, out);
}
