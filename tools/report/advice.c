#include "tools/report/advice.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/summary.h"
#include "tools/report/facets.h"
#include "tools/report/grid.h"

#define SIZES_LISTED 8
#define SHELL_PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:=,./-"

static const struct {
    const char *heading;
    metric shown;
    double unit;
} columns[] = {
    {"mean us", METRIC_MEAN, 1}, {"p99 us", METRIC_P99, 1},     {"k msg/s", METRIC_MESSAGES, 1e3},
    {"GB/s", METRIC_BYTES, 1e9}, {"CPU us/msg", METRIC_CPU, 1},
};

static void print_mix(const json_t *mix, FILE *out) {
    const json_t *sizes = json_object_get(mix, "sizes");
    char text[XP_UNIT_TEXT_MAX];
    size_t unsent = 0;
    fputs("Mix:", out);
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *item = json_array_get(sizes, i);
        unsent += !get_count(item, "count");
        if (i >= SIZES_LISTED) continue;
        fprintf(out, "%s %s %.3g%%", i ? "," : "", xp_format_size(get_count(item, "size"), text),
                100 * get_real(item, "share"));
    }
    if (json_array_size(sizes) > SIZES_LISTED) {
        fprintf(out, " and %zu larger", json_array_size(sizes) - SIZES_LISTED);
    }
    fprintf(out, "; shuffled in decks of %" PRIu64 ".\n", get_count(mix, "messages"));
    if (unsent) fprintf(out, "Sizes left out, as under 1%% of messages and work: %zu.\n", unsent);
}

static const json_t *record_of(const json_t *records, const json_t *entry) {
    size_t i = 0;
    while (i < json_array_size(records) &&
           get_count(json_array_get(records, i), "row") != get_count(entry, "row")) {
        i++;
    }
    return json_array_get(records, i);
}

static void add_entry(grid *table, const json_t *ranking, size_t index) {
    const json_t *entry = json_array_get(ranking, index);
    const uint64_t rank = get_count(entry, "rank");
    const bool tied =
        rank != index + 1 || get_count(json_array_get(ranking, index + 1), "rank") == rank;
    const estimate ratio = get_estimate(entry, "times_worse");
    char text[96];
    grid_row(table);
    grid_text(table, get_text(entry, "transport"));
    grid_take(table, wire_label(entry));
    snprintf(text, sizeof text, "%" PRIu64 "%s", rank, tied ? " (tie)" : "");
    grid_text(table, rank ? text : "not eligible");
    snprintf(text, sizeof text, isnan(ratio.low) ? "%.2fx" : "%.2fx (%.2f-%.2f)", ratio.value,
             ratio.low, ratio.high);
    grid_text(table, index && !isnan(ratio.value) ? text : "");
}

void print_ranking(const json_t *document, FILE *out) {
    const json_t *records = json_object_get(document, "results");
    const json_t *advice = json_object_get(document, "advice");
    const json_t *ranking = json_object_get(advice, "ranking");
    const json_t *first = json_array_get(records, 0);
    if (!first) return;
    print_mix(json_object_get(first, "mix"), out);
    fprintf(out, "%s, waits that %s, ranked by %s.\n\n",
            is_pingpong(first) ? "Request and reply" : "One way",
            get_text(json_object_get(first, "params"), "wait"), get_text(advice, "goal"));
    const size_t from = is_pingpong(first) ? 0 : 2; /* a stream has no latency */
    grid table = grid_new(4);
    grid_titles(&table, (const char *[]){"transport", "wire", "rank", "cost over first", NULL});
    for (size_t i = from; i < COUNT_OF(columns); i++) grid_text(&table, columns[i].heading);
    for (size_t row = 0; row < json_array_size(ranking); row++) {
        add_entry(&table, ranking, row);
        const json_t *record = record_of(records, json_array_get(ranking, row));
        for (size_t i = from; i < COUNT_OF(columns); i++) {
            grid_figure(&table, metric_estimate(record, columns[i].shown), columns[i].unit);
        }
    }
    grid_finish(&table, out);
    fputc('\n', out);
}

static void print_caveats(const json_t *advice, FILE *out) {
    const json_t *ranking = json_object_get(advice, "ranking");
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        const json_t *entry = json_array_get(ranking, i);
        const char *spec = get_text(entry, "transport");
        if (!get_flag(entry, "eligible")) {
            fprintf(out, "%s is not eligible: %s.\n", spec, get_text(entry, "why_not"));
        } else if (on_emulated_device(entry)) {
            fprintf(
                out,
                "%s is emulated: it ranks after any real wire, and says nothing of an adapter.\n",
                spec);
        }
    }
    if (get_flag(advice, "loose")) fputs("A tie here is loose; more --rounds may break it.\n", out);
    if (get_flag(advice, "stand_in")) {
        fputs(
            "This ran on one host, so loopback stands in for the network.\n"
            "Give --hosts to measure the real one, or --same-host if the traffic stays on one "
            "host.\n",
            out);
    }
}

static void print_export(const char *spec, FILE *out) {
    const char *quote = spec[strspn(spec, SHELL_PLAIN)] ? "'" : "";
    fprintf(out, "export XPORT=%s", quote);
    for (; *spec; spec++) {
        if (*spec == '\'') fputs("'\\'", out);
        fputc(*spec, out);
    }
    fprintf(out, "%s\n", quote);
}

void print_advice(const json_t *document, FILE *out) {
    const json_t *advice = json_object_get(document, "advice");
    const json_t *best = json_object_get(advice, "best");
    const json_t *ranking = json_object_get(advice, "ranking");
    const json_t *second = json_array_get(ranking, 1);
    const char *spec = get_text(advice, "recommended");
    print_caveats(advice, out);
    if (!*spec) {
        fputs("No candidate is eligible.\n", out);
        return;
    }
    if (json_array_size(best) > 1) {
        fputs(isnan(get_estimate(second, "times_worse").low) ? "Too few rounds to separate"
                                                             : "A tie between",
              out);
        for (size_t i = 0; i < json_array_size(best); i++) {
            const char *joint = i + 1 == json_array_size(best) ? " and" : ",";
            fprintf(out, "%s %s", i ? joint : "", json_string_value(json_array_get(best, i)));
        }
        fprintf(out, " on %s.\n", get_text(advice, "goal"));
    } else if (get_flag(second, "eligible")) {
        fprintf(out, "%s ranks first on %s.\n", spec, get_text(advice, "goal"));
    } else {
        fprintf(out, "%s is the only eligible candidate.\n", spec);
    }
    print_export(spec, out);
}
