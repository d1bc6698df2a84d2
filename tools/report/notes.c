#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "core/units.h"
#include "tools/analysis/document.h"
#include "tools/analysis/summary.h"
#include "tools/report/terminal.h"

#define CPUS_LISTED 8

/* A host's ranks are neighbours, and machines are numbered as they first appear. */
static void print_hosts(const json_t *record, FILE *out) {
    const json_t *ranks = json_object_get(record, "placement");
    size_t hosts = 1;
    uint64_t machines = 1;
    for (size_t i = 1; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        hosts +=
            strcmp(get_text(rank, "host"), get_text(json_array_get(ranks, i - 1), "host")) != 0;
        machines += get_count(rank, "machine") == machines;
    }
    if (*get_text(record, "from")) {
        fprintf(out, "; from %s to %s", get_text(record, "from"), get_text(record, "to"));
    } else if (hosts > 1) {
        fprintf(out, "; %zu ranks in blocks on %zu hosts", json_array_size(ranks), hosts);
    }
    if (machines < hosts)
        fprintf(out, " (%" PRIu64 " machine%s)", machines, machines == 1 ? "" : "s");
}

static void print_placement(const json_t *record, FILE *out) {
    const json_t *ranks = json_object_get(record, "placement");
    print_hosts(record, out);
    if (!json_is_integer(json_object_get(json_array_get(ranks, 0), "cpu"))) {
        fputs("; not pinned", out);
    } else if (json_array_size(ranks) <= CPUS_LISTED) {
        for (size_t i = 0; i < json_array_size(ranks); i++) {
            fprintf(out, "%s%" PRIu64, i ? "," : "; CPUs ",
                    get_count(json_array_get(ranks, i), "cpu"));
        }
    }
    if (get_flag(record, "shared_cores")) {
        fprintf(out, "; ranks share cores, and %s",
                get_text(json_object_get(record, "params"), "wait"));
    }
}

static void print_imported_row(const json_t *record, FILE *out) {
    const json_t *link = json_object_get(record, "link");
    fprintf(out, "%s: read from the output of %s", get_text(record, "transport"),
            get_text(record, "tool"));
    if (*get_text(link, "device")) fprintf(out, ", on %s", get_text(link, "device"));
    if (get_flag(record, "emulated")) fputs(" (* emulated)", out);
    if (get_count(link, "mtu")) fprintf(out, ", MTU %" PRIu64, get_count(link, "mtu"));
    if (*get_text(record, "original_unit"))
        fprintf(out, "; its %s", get_text(record, "original_unit"));
}

static void print_row(const json_t *record, FILE *out) {
    const json_t *link = json_object_get(record, "link");
    if (!json_object_get(record, "placement")) {
        fprintf(out, "%s: the file does not say where it ran%s", get_text(record, "transport"),
                get_flag(record, "emulated") ? " (* emulated)" : "");
        return;
    }
    fprintf(out, "%s: %s, %s%s", get_text(record, "transport"), get_text(link, "device"),
            get_text(record, "scope"), get_flag(record, "emulated") ? " (* emulated)" : "");
    if (get_count(link, "mtu")) fprintf(out, ", MTU %" PRIu64, get_count(link, "mtu"));
    print_placement(record, out);
}

/* Rows that differ only in a swept flag share a line. */
static void print_rows(const json_t *records, FILE *out) {
    char *said = NULL;
    bool said_unregistered = false;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const json_t *before = i ? json_array_get(records, i - 1) : NULL;
        if (get_count(record, "row") != get_count(before, "row") ||
            !text_is(before, "transport", get_text(record, "transport"))) {
            char *line =
                capture(*get_text(record, "tool") ? print_imported_row : print_row, record);
            if (!said || said_unregistered || strcmp(line, said) != 0) fprintf(out, "%s\n", line);
            free(said);
            said = line;
            said_unregistered = false;
        }
        if (said_unregistered || !*get_text(record, "unregistered")) continue;
        char size[XP_UNIT_TEXT_MAX];
        fprintf(out, "  from size %s, buffers were not registered: %s\n",
                xp_format_size(get_count(record, "size"), size), get_text(record, "unregistered"));
        said_unregistered = true;
    }
    free(said);
}

/* Those that were run, which may be fewer than were planned. */
static void print_rounds(const json_t *records, FILE *out) {
    double least = NAN;
    double most = NAN;
    for (size_t i = 0; i < json_array_size(records); i++) {
        least = fmin(least, record_rounds(json_array_get(records, i)));
        most = fmax(most, record_rounds(json_array_get(records, i)));
    }
    fputs("Median of ", out);
    if (least < most) fprintf(out, "%.0f to ", least);
    fprintf(out, "%.0f round%s of %s%s.", most, most == 1 ? "" : "s",
            get_text(json_object_get(json_array_get(records, 0), "params"), "time"),
            most < 6 ? " (an interval takes 6)" : ", ± its 95% interval");
}

static void print_method(const json_t *records, FILE *out) {
    const json_t *first = json_array_get(records, 0);
    const char *sample = get_text(first, "latency_is");
    const bool timed =
        !isnan(metric_value(first, METRIC_MAX)) || !isnan(metric_value(first, METRIC_MEAN));
    if (record_rounds(first) > 0) {
        print_rounds(records, out);
        fputc(timed ? ' ' : '\n', out);
    }
    if (timed) fprintf(out, "Latency is %s.\n", *sample ? sample : "half a round trip");
}

void print_notes(const json_t *document, FILE *out) {
    const json_t *records = json_object_get(document, "results");
    const json_t *unavailable = json_object_get(document, "unavailable");
    print_method(records, out);
    print_rows(records, out);
    for (size_t i = 0; i < json_array_size(unavailable); i++) {
        const json_t *row = json_array_get(unavailable, i);
        fprintf(out, "%s: unavailable: %s\n", get_text(row, "transport"), get_text(row, "cause"));
    }
    const json_t *notes = json_object_get(document, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        if (note) fprintf(out, "%s\n", note);
    }
    if (json_array_size(records) && json_is_false(json_object_get(document, "complete"))) {
        fputs("Incomplete: some rows are missing, or rest on fewer rounds.\n", out);
    }
}

void print_if_empty(const json_t *document, FILE *out) {
    if (is_plain_run(document) && !json_array_size(json_object_get(document, "results")))
        fputs("The file has no results.\n", out);
}

void print_failure(const json_t *failure, FILE *out) {
    char size[XP_UNIT_TEXT_MAX];
    fprintf(out, "xport: %s: rank %" PRIu64 " on %s, phase %s", get_text(failure, "transport"),
            get_count(failure, "rank"), get_text(failure, "host"), get_text(failure, "phase"));
    if (*get_text(failure, "pattern")) {
        fprintf(out, " (%s, size %s)", get_text(failure, "pattern"),
                xp_format_size(get_count(failure, "size"), size));
    }
    fprintf(out, ": %s\n", get_text(failure, "cause"));
}
