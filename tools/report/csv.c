/* A line for each record. Figures are plain numbers in the units that their headings name. */
#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/document.h"
#include "tools/analysis/summary.h"
#include "tools/report/facets.h"
#include "tools/report/formats.h"

/* Keys of a record, its sweep or its parameters. */
static const char *const facts[] = {
    "file",   "tool",   "pattern", "transport", "wire",    "scope",      "emulated",
    "from",   "to",     "size",    "ranks",     "label",   "stage",      "peers",
    "window", "batch",  "burst",   "senders",   "compute", "wait",       "buffers",
    "touch",  "verify", "pin",     "mix",       "env",     "latency_is", "run"};

static const char *const links[] = {"device", "mtu"};

static const char *const figures[METRICS] = {
    [METRIC_P50] = "p50_us",        [METRIC_P99] = "p99_us",
    [METRIC_P999] = "p999_us",      [METRIC_MEAN] = "mean_us",
    [METRIC_MAX] = "max_us",        [METRIC_MESSAGES] = "messages_per_s",
    [METRIC_BYTES] = "bytes_per_s", [METRIC_CPU] = "cpu_us_per_message",
    [METRIC_CORES] = "cpu_cores",   [METRIC_FAIRNESS] = "fairness"};

static const char *const counters[] = {"sent_ring", "sent_eager",    "sent_rendezvous",
                                       "rnr",       "credit_stalls", "pinned_bytes"};

/* A spreadsheet would take some texts for formulas, so those get its mark for text. */
static void put_field(const char *text, FILE *out) {
    if (!*text) return;
    const bool formula = strchr("=+-@", text[strspn(text, " ")]) && text[strspn(text, " ")];
    char *field = NULL;
    size_t length = 0;
    FILE *memory = must(open_memstream(&field, &length));
    if (formula) fputc('\'', memory);
    put_text(text, PLAIN, memory);
    fclose(memory);
    csv_fwrite(out, field, length);
    free(field);
}

static void put_number(double value, FILE *out) {
    fputc(',', out);
    if (isfinite(value)) fprintf(out, "%.15g", value);
}

static void put_value(const json_t *value, FILE *out) {
    if (json_is_number(value)) fprintf(out, "%.15g", json_number_value(value));
    if (json_is_boolean(value)) fputs(json_is_true(value) ? "true" : "false", out);
    if (json_is_string(value)) put_field(json_string_value(value), out);
    if (json_object_size(value) || json_array_size(value)) {
        char *text = must(json_dumps(value, JSON_COMPACT));
        put_field(text, out);
        free(text);
    }
}

/* Those that are not columns anyway. */
static json_t *swept_keys(const json_t *records) {
    json_t *keys = json_object();
    for (size_t i = 0; i < json_array_size(records); i++)
        json_object_update_missing(keys, json_object_get(json_array_get(records, i), "sweep"));
    for (size_t i = 0; i < COUNT_OF(facts); i++) json_object_del(keys, facts[i]);
    return keys;
}

static void print_headings(json_t *swept, FILE *out) {
    for (size_t i = 0; i < COUNT_OF(facts); i++) fprintf(out, "%s%s", i ? "," : "", facts[i]);
    for (size_t i = 0; i < COUNT_OF(links); i++) fprintf(out, ",%s", links[i]);
    for (metric which = 0; which < METRICS; which++) fprintf(out, ",%s", figures[which]);
    for (metric which = 0; which < METRICS; which++) {
        if (which != METRIC_MAX) fprintf(out, ",%s_low,%s_high", figures[which], figures[which]);
    }
    fputs(",rounds", out);
    for (size_t i = 0; i < COUNT_OF(counters); i++) fprintf(out, ",%s", counters[i]);
    for (void *at = json_object_iter(swept); at; at = json_object_iter_next(swept, at)) {
        fputc(',', out);
        put_field(json_object_iter_key(at), out);
    }
    fputc('\n', out);
}

static void print_line(const json_t *record, json_t *swept, FILE *out) {
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (i) fputc(',', out);
        put_value(facet_of(record, facts[i]), out);
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        fputc(',', out);
        put_value(json_object_get(json_object_get(record, "link"), links[i]), out);
    }
    for (metric which = 0; which < METRICS; which++) put_number(metric_value(record, which), out);
    for (metric which = 0; which < METRICS; which++) {
        if (which == METRIC_MAX) continue;
        put_number(metric_estimate(record, which).low, out);
        put_number(metric_estimate(record, which).high, out);
    }
    put_number(record_rounds(record), out);
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        put_number(get_real(json_object_get(record, "counters"), counters[i]), out);
    for (void *at = json_object_iter(swept); at; at = json_object_iter_next(swept, at)) {
        fputc(',', out);
        put_value(json_object_get(json_object_get(record, "sweep"), json_object_iter_key(at)), out);
    }
    fputc('\n', out);
}

void print_bundle_csv(const json_t *bundle, FILE *out) {
    const json_t *records = json_object_get(bundle, "results");
    json_t *swept = swept_keys(records);
    print_headings(swept, out);
    for (size_t i = 0; i < json_array_size(records); i++)
        print_line(json_array_get(records, i), swept, out);
    json_decref(swept);
}
