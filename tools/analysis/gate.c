#include "tools/analysis/gate.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/gate_notes.h"
#include "tools/analysis/summary.h"

#define ERROR_RATE 0.05

/* Of two verdicts, the later one prevails. */
typedef enum verdict { EQUIVALENT, IMPROVED, INCONCLUSIVE, REGRESSED } verdict;
static const char *const verdict_names[] = {"equivalent", "improved", "inconclusive", "regressed"};

typedef struct figure {
    const char *name;
    const char *unit;
    double (*read)(const json_t *round);
    double widening; /* its threshold, in thresholds */
    /* A count gets this added on both sides, so that 0 has a ratio and a small rise is none. */
    double allowance;
    bool higher_is_better;
    bool tradable; /* it may be spent on speed */
} figure;

static double median(const json_t *round) {
    return metric_value(round, METRIC_P50);
}

static double tail(const json_t *round) {
    return metric_value(round, METRIC_P99);
}

static double rate(const json_t *round) {
    return metric_value(round, METRIC_MESSAGES) / 1e3;
}

static double rnr(const json_t *round) {
    return 1e3 * get_real(json_object_get(round, "counters"), "rnr") / get_real(round, "messages");
}

static double pinned(const json_t *round) {
    return get_real(json_object_get(round, "counters"), "pinned_bytes") / (1 << 20);
}

static const figure figures[] = {
    {"median", "us", median, .widening = 1},
    {"tail", "us", tail, .widening = 5},
    {"rate", "k msg/s", rate, .widening = 1, .higher_is_better = true},
    {"rnr", "per 1000 msg", rnr, .widening = 10, .allowance = 1},
    {"pinned", "MiB", pinned, .widening = 1, .allowance = 4, .tradable = true},
};

estimate gate_paired(const gate_samples *samples, double confidence, const void *arg) {
    (void)arg;
    const size_t pairs = MIN(samples->base_count, samples->changed_count);
    double *logs = must_calloc(pairs, sizeof *logs);
    size_t count = 0;
    for (size_t i = 0; i < pairs; i++) {
        logs[count] = log(samples->changed[i] / samples->base[i]);
        if (!isnan(logs[count])) count++;
    }
    const estimate result = stats_median(logs, count, confidence);
    free(logs);
    return result;
}

static size_t rounds_in(const json_t *record) {
    return json_array_size(json_object_get(record, "rounds"));
}

/* The median, or NaN if a quarter of the rounds lack the figure. */
static double typical(const figure *which, const json_t *record) {
    double *values = must_calloc(rounds_in(record), sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < rounds_in(record); i++) {
        values[count] = which->read(json_array_get(json_object_get(record, "rounds"), i));
        if (isfinite(values[count])) count++;
    }
    const double value =
        stats_median(values, 4 * count > 3 * rounds_in(record) ? count : 0, 0).value;
    free(values);
    return value;
}

static bool both_have(const figure *which, const json_t *base, const json_t *changed) {
    const double sum = typical(which, base) + typical(which, changed);
    const bool rdma = text_is(base, "wire", "rdma") || text_is(changed, "wire", "rdma");
    return !isnan(sum) && (rdma || which->read != rnr);
}

/* The caller frees them. */
static double *samples_of(const figure *which, const json_t *record) {
    double *values = must_calloc(rounds_in(record), sizeof *values);
    for (size_t i = 0; i < rounds_in(record); i++) {
        const double value =
            which->read(json_array_get(json_object_get(record, "rounds"), i)) + which->allowance;
        values[i] = isfinite(value) && value > 0 ? value : (double)NAN;
    }
    return values;
}

/* `loss` is the logarithm of how many times worse the new side is. */
static verdict verdict_of(estimate loss, double threshold) {
    const double limit = log1p(threshold);
    if (loss.low > limit) return REGRESSED;
    if (!(loss.high <= limit)) return INCONCLUSIVE;
    return loss.value < -limit && loss.high < 0 ? IMPROVED : EQUIVALENT;
}

static verdict judge_figure(const figure *which, const json_t *base, const json_t *changed,
                            const gate_rules *rules, json_t *out) {
    double *before = samples_of(which, base);
    double *after = samples_of(which, changed);
    const gate_samples samples = {before, rounds_in(base), after, rounds_in(changed),
                                  .timed = which->allowance == 0};
    const estimate logs =
        rules->log_ratio(&samples, 1 - ERROR_RATE / (double)MAX(rules->tests, 1), rules->arg);
    free(before);
    free(after);
    const double threshold = which->widening * rules->threshold;
    const estimate inverse = {-logs.value, -logs.high, -logs.low};
    const verdict result = verdict_of(which->higher_is_better ? inverse : logs, threshold);
    json_array_append_new(
        out, json_pack("{ss ss so so so sf ss}", "name", which->name, "unit", which->unit, "base",
                       new_real(typical(which, base)), "new", new_real(typical(which, changed)),
                       "ratio", new_estimate(estimate_exp(logs)), "threshold", threshold, "verdict",
                       verdict_names[result]));
    return result;
}

static verdict judge_figures(const json_t *base, const json_t *changed, gate_rules rules,
                             json_t *entry) {
    size_t speeds = 0;
    for (const figure *which = figures; which < figures + COUNT_OF(figures); which++) {
        if (which->allowance == 0 && both_have(which, base, changed)) speeds++;
    }
    rules.tests *= speeds;
    verdict whole = speeds ? EQUIVALENT : INCONCLUSIVE;
    for (const figure *which = figures; which < figures + COUNT_OF(figures); which++) {
        if (!both_have(which, base, changed)) continue;
        const verdict one =
            judge_figure(which, base, changed, &rules, json_object_get(entry, "figures"));
        if (which->tradable && one == REGRESSED && whole == IMPROVED) {
            json_array_append_new(json_object_get(entry, "notes"),
                                  json_string("more memory is pinned, for a gain: not counted"));
        } else if (!which->tradable || one != IMPROVED) {
            whole = MAX(whole, one);
        }
    }
    return whole;
}

json_t *gate_judge(const json_t *base, const json_t *changed, const gate_rules *rules) {
    static const char *const shared[] = {"pattern", "size", "ranks", "label", "from", "to", NULL};
    json_t *entry = new_excerpt(changed, shared);
    json_object_update_new(
        entry,
        json_pack("{so ss ss sb s[oo] s[] s[]}", "peers",
                  new_count(get_count(json_object_get(changed, "params"), "peers")), "base",
                  get_text(base, "transport"), "new", get_text(changed, "transport"), "emulated",
                  get_flag(base, "emulated") || get_flag(changed, "emulated"), "rounds",
                  new_count(rounds_in(base)), new_count(rounds_in(changed)), "figures", "notes"));
    const verdict whole = judge_figures(base, changed, *rules, entry);
    json_object_set_new(entry, "verdict", json_string(verdict_names[whole]));
    gate_add_notes(entry, base, changed);
    return entry;
}

static bool is(const json_t *judged, verdict which) {
    return text_is(judged, "verdict", verdict_names[which]);
}

bool gate_settled(const json_t *entry) {
    const json_t *judged = json_object_get(entry, "figures");
    bool settled = true;
    for (size_t i = 0; i < json_array_size(judged); i++) {
        const json_t *one = json_array_get(judged, i);
        /* Memory that has grown may yet prove to have bought speed. */
        if (is(one, REGRESSED) && !text_is(one, "name", "pinned")) return true;
        const bool gain_unproven =
            is(one, EQUIVALENT) &&
            fabs(log(get_estimate(one, "ratio").value)) > log1p(get_real(one, "threshold"));
        settled = settled && !is(one, INCONCLUSIVE) && !gain_unproven;
    }
    return settled;
}

json_t *gate_new(const char *mode, double threshold, const char *method) {
    return json_pack("{ss sn sf ss s[] s[] s[] s[]}", "mode", mode, "verdict", "threshold",
                     threshold, "method", method, "cells", "missing", "differences", "notes");
}

json_t *gate_cell_name(const json_t *record) {
    const json_t *params = json_object_get(record, "params");
    const uint64_t peers = get_count(params ? params : record, "peers");
    const uint64_t ranks = get_count(record, "ranks");
    const char *label = get_text(record, "label");
    char size[XP_UNIT_TEXT_MAX];
    char ranks_text[32] = "";
    char peers_text[32] = "";
    if (ranks > 2) snprintf(ranks_text, sizeof ranks_text, ", %" PRIu64 " ranks", ranks);
    if (peers > 1) snprintf(peers_text, sizeof peers_text, ", %" PRIu64 " peers", peers);
    const char *from = get_text(record, "from");
    return json_sprintf("%s %s%s%s%s%s%s%s%s%s", get_text(record, "pattern"),
                        xp_format_size(get_count(record, "size"), size), ranks_text, peers_text,
                        *label ? ", " : "", label, *from ? ", " : "", from, *from ? "->" : "",
                        get_text(record, "to"));
}

int gate_conclude(json_t *regress) {
    const json_t *cells = json_object_get(regress, "cells");
    verdict whole = EQUIVALENT;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        for (verdict one = whole; one <= REGRESSED; one++) {
            if (is(json_array_get(cells, i), one)) whole = one;
        }
    }
    const bool failed =
        whole != REGRESSED &&
        (!json_array_size(cells) || json_array_size(json_object_get(regress, "missing")));
    json_object_set_new(regress, "verdict", json_string(failed ? "failed" : verdict_names[whole]));
    if (failed) return STATUS_FAILED;
    if (whole == REGRESSED) return STATUS_REGRESSED;
    return whole == INCONCLUSIVE ? STATUS_INCONCLUSIVE : STATUS_FINE;
}
