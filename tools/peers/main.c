/* peers [--lab] [--list] [ROW...]: tools/benchmark prepares its environment. */
#include <math.h>
#include <string.h>

#include "bench/base/must.h"
#include "tools/peers/judge.h"
#include "tools/report/grid.h"

#define TRIES 3

/* perftest now and then prints 0 or inf. Only such a run is repeated, never one with a figure. */
static double figure_of(const side *which) {
    for (int i = 0; i < TRIES; i++) {
        const double figure = side_measure(which);
        if (!isnan(figure)) return figure;
    }
    fprintf(stderr, "benchmark: %s gave no figure from: %s\n", which->name, which->client);
    return NAN;
}

/* The order turns round each time, so that drift cancels. */
static void measure(const peer_row *row, row_rounds *out) {
    const side *const sides[] = {&row->peers[2], &row->peers[1], &row->peers[0], &row->ours,
                                 &row->floor};
    double *const figures[] = {out->peers[2], out->peers[1], out->peers[0], out->ours, out->floor};
    for (size_t round = 0; round < PEER_ROUNDS; round++) {
        for (size_t step = 0; step < COUNT_OF(sides); step++) {
            const size_t i = round % 2 ? COUNT_OF(sides) - 1 - step : step;
            const bool absent = !sides[i]->name || (round && isnan(figures[i][round - 1]));
            figures[i][round] = absent ? NAN : figure_of(sides[i]);
        }
    }
}

static void add_figure(grid *table, quantity kind, double figure) {
    static const struct {
        double size;
        const char *name;
    } units[] = {
        [LATENCY] = {1e-6, "us"}, [MESSAGE_RATE] = {1e6, "M/s"}, [BANDWIDTH] = {1e9, "GB/s"}};
    char text[32] = "-";
    if (!isnan(figure))
        snprintf(text, sizeof text, "%.3g %s", figure / units[kind].size, units[kind].name);
    grid_text(table, text);
}

static void add_row(grid *table, const peer_row *row, const row_result *result) {
    const char *unit = row->by == ADDED_NS ? " ns" : "x";
    const int decimals = row->by == ADDED_NS ? 0 : 2;
    const estimate paired = result->paired;
    char text[96] = "-";
    grid_row(table);
    grid_text(table, row->name);
    grid_text(table, row->measure);
    grid_text(table, row->peers[result->best].name);
    add_figure(table, row->figure, result->ours);
    add_figure(table, row->figure, result->peer);
    if (!isnan(paired.value)) {
        snprintf(text, sizeof text, "%.*f%s (%.*f to %.*f)", decimals, paired.value, unit, decimals,
                 paired.low, decimals, paired.high);
    }
    grid_text(table, text);
    snprintf(text, sizeof text, "%s %g%s", row->figure == LATENCY ? "<=" : ">=", row->target, unit);
    grid_text(table, text);
    grid_text(table, result->verdict);
}

static void list_side(const side *which) {
    if (which->server) printf("    %s &\n", which->server);
    if (which->client) printf("    %s\n", which->client);
}

static void list(const peer_row *row) {
    printf("%s: %s\n", row->name, row->measure);
    list_side(&row->ours);
    for (size_t i = 0; i < PEERS_MAX; i++) list_side(&row->peers[i]);
    list_side(&row->floor);
}

static bool has(char *const *words, const char *word) {
    while (*words && strcmp(*words, word) != 0) words++;
    return *words;
}

/* Whether every word is a flag or names a row. `named` says whether any names one. */
static bool check(char *const *words, const peer_row *rows, bool *named) {
    for (; *words; words++) {
        if (!strcmp(*words, "--lab") || !strcmp(*words, "--list")) continue;
        const peer_row *row = rows;
        while (row->name && strcmp(row->name, *words) != 0) row++;
        *named = true;
        if (row->name) continue;
        fprintf(stderr,
                "benchmark: no row '%s'\nusage: tools/benchmark [--lab] [--list] [ROW...]\nrows:",
                *words);
        for (row = rows; row->name; row++) fprintf(stderr, " %s", row->name);
        fputc('\n', stderr);
        return false;
    }
    return true;
}

static exit_status run(const peer_row *rows, char *const *names) {
    static const char *const heads[] = {"row",    "measure",      "peer",   "xport",
                                        "peer's", "paired (95%)", "target", "verdict"};
    if (!side_take_cpus()) {
        fputs("benchmark: two CPUs are needed\n", stderr);
        return STATUS_FAILED;
    }
    exit_status status = STATUS_FINE;
    grid table = grid_new(3);
    grid_row(&table);
    for (size_t i = 0; i < COUNT_OF(heads); i++) grid_text(&table, heads[i]);
    for (const peer_row *row = rows; row->name; row++) {
        if (names && !has(names, row->name)) continue;
        fprintf(stderr, "benchmark: %s\n", row->name);
        row_rounds rounds;
        measure(row, &rounds);
        const row_result result = row_judge(row, &rounds);
        if (isnan(result.paired.value)) status = STATUS_FAILED;
        add_row(&table, row, &result);
    }
    grid_finish(&table, stdout);
    return status;
}

int main(int argc, char **argv) {
    char *const *words = argv + (argc > 0);
    const peer_row *rows = has(words, "--lab") ? lab_rows : host_rows;
    bool named = false;
    if (!check(words, rows, &named)) return STATUS_USAGE;
    if (!has(words, "--list")) return (int)run(rows, named ? words : NULL);
    for (const peer_row *row = rows; row->name; row++) {
        if (!named || has(words, row->name)) list(row);
    }
    return STATUS_FINE;
}
