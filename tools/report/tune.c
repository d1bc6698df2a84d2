#include "tools/report/tune.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/report/grid.h"

#define MIB 1048576.0

static const struct {
    const char *verdict;
    const char *sentence;
} sentences[] = {
    {"faster", "On fresh rounds the tuned spec is faster."},
    {"fits", "The starting spec fails or is over the budget, and the tuned one fits."},
    {"steadier", "On fresh rounds the starting spec starves, and the tuned one does not."},
    {"as good", "The starting spec is as good, as far as fresh rounds can tell."},
    {"slower", "On fresh rounds the tuned spec is slower: keep the starting one."},
    {"unconfirmed", "The tuned spec did not hold on fresh rounds: keep the starting one."},
    {"unchanged", "Nothing that applies showed a gain: the starting spec is as good."},
    {"none", "No spec that was tried runs this load within the limits."},
};

static void add_candidate(grid *table, const char *title, const json_t *candidate) {
    char text[96] = "";
    const estimate gain = get_estimate(candidate, "gain");
    grid_row(table);
    grid_text(table, title);
    grid_text(table, get_text(candidate, "value"));
    const char *outcome = get_text(candidate, "outcome");
    const bool runs = !strcmp(outcome, "runs");
    snprintf(text, sizeof text, "%s%s", runs ? "" : outcome,
             !get_flag(candidate, "chosen") ? "" : (runs ? "chosen" : ", chosen"));
    grid_text(table, text);
    grid_figure(table, get_estimate(candidate, "messages_per_s"), 1e3);
    snprintf(text, sizeof text, "%.2f (%.2f to %.2f)", gain.value, gain.low, gain.high);
    if (!isfinite(gain.low)) snprintf(text, sizeof text, "%.2f", gain.value);
    grid_text(table, isfinite(gain.value) ? text : "");
    snprintf(text, sizeof text, "%" PRIu64, get_count(candidate, "rounds"));
    grid_text(table, text);
    grid_figure(table, (estimate){get_real(candidate, "pinned_bytes"), NAN, NAN}, MIB);
    snprintf(text, sizeof text, "%" PRIu64, get_count(candidate, "rnr"));
    grid_text(table, isnan(get_real(candidate, "rnr")) ? "-" : text);
}

static void print_stages(const json_t *stages, bool emulated, FILE *out) {
    grid table = grid_new(3);
    grid_titles(&table, (const char *[]){"stage", "value", "", emulated ? "k msg/s*" : "k msg/s",
                                         "gain", "rounds", "pinned MiB", "RNR", NULL});
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const json_t *stage = json_array_get(stages, i);
        const json_t *candidates = json_object_get(stage, "candidates");
        for (size_t n = 0; n < json_array_size(candidates); n++) {
            add_candidate(&table, n ? "" : get_text(stage, "title"), json_array_get(candidates, n));
        }
    }
    grid_finish(&table, out);
    fputs("Rates are geometric means over the sizes. Pinned memory is of all ranks together.\n",
          out);
    if (emulated) fputs("* Emulated device: these figures say nothing about an adapter.\n", out);
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const json_t *stage = json_array_get(stages, i);
        if (!*get_text(stage, "note")) continue;
        fprintf(out, "%s: %s.\n", get_text(stage, "title"), get_text(stage, "note"));
    }
}

static void print_load(const json_t *tune, FILE *out) {
    const json_t *sizes = json_object_get(tune, "sizes");
    char text[XP_UNIT_TEXT_MAX];
    fprintf(out, "%s under incast: %" PRIu64 " connection%s, bursts of %" PRIu64 ", sizes",
            get_text(tune, "start"), get_count(tune, "connections"),
            get_count(tune, "connections") == 1 ? "" : "s", get_count(tune, "burst"));
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        fprintf(out, "%c%s", i ? ',' : ' ',
                xp_format_size((uint64_t)json_integer_value(json_array_get(sizes, i)), text));
    }
    if (get_count(tune, "memory")) {
        fprintf(out, ", at most %s pinned", xp_format_size(get_count(tune, "memory"), text));
    }
    fputs("\n\n", out);
}

static void print_counterparts(json_t *counterparts, FILE *out) {
    const char *library = NULL;
    const json_t *words = NULL;
    const char *heading = "\nStarting points for other libraries, not measured:\n";
    json_object_foreach(counterparts, library, words) {
        if (!json_array_size(words)) continue;
        fprintf(out, "%s  %s\n", heading, library);
        heading = "";
        for (size_t i = 0; i < json_array_size(words); i++) {
            fprintf(out, "    %s\n", json_string_value(json_array_get(words, i)));
        }
    }
}

void print_tune_verdict(const json_t *document, FILE *out) {
    const json_t *tune = json_object_get(document, "tune");
    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (strcmp(sentences[i].verdict, get_text(tune, "verdict")) != 0) continue;
        fprintf(out, "%s\n", sentences[i].sentence);
    }
    const char *spec = get_text(tune, "spec");
    if (!*spec) return;
    if (strcmp(spec, get_text(tune, "tuned")) != 0) {
        fprintf(out, "Tuned: %s\n", get_text(tune, "tuned"));
    }
    fprintf(out, "Use:   %s\n", spec);
}

void print_tune(const json_t *document, FILE *out) {
    const json_t *tune = json_object_get(document, "tune");
    print_load(tune, out);
    print_stages(json_object_get(tune, "stages"), get_flag(tune, "emulated"), out);
    fputc('\n', out);
    print_tune_verdict(document, out);
    print_counterparts(json_object_get(tune, "counterparts"), out);
}
