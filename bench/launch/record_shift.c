#include "bench/launch/record_shift.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

#define MATRIX_SIDE_MAX ((size_t)64)
#define SLOW_FACTOR 2

typedef struct crossing {
    double ns;
    size_t from; /* hosts, each known by its first rank */
    size_t to;
} crossing;

static json_t *detail_of(const json_t *by_rank, size_t rank) {
    return json_object_get(json_array_get(by_rank, rank), "detail");
}

static double step_ns(const json_t *by_rank, size_t from, size_t to) {
    return json_number_value(
        json_array_get(json_object_get(detail_of(by_rank, from), "step_ns"), to));
}

/* NaN where a cell holds only a rank and itself. */
static double cell_us(const json_t *by_rank, size_t row, size_t column, size_t width) {
    const size_t ranks = json_array_size(by_rank);
    double total = 0;
    double count = 0;
    for (size_t from = row * width; from < MIN((row + 1) * width, ranks); from++) {
        for (size_t to = column * width; to < MIN((column + 1) * width, ranks); to++) {
            total += step_ns(by_rank, from, to);
            count += from != to;
        }
    }
    return count > 0 ? total / count / 1e3 : (double)NAN;
}

static void fold_matrix(json_t *record, const json_t *by_rank) {
    const size_t width = howmany(json_array_size(by_rank), MATRIX_SIDE_MAX);
    const size_t side = howmany(json_array_size(by_rank), width);
    const double earlier = (double)json_array_size(json_object_get(record, "rounds"));
    const json_t *old = json_object_get(json_object_get(record, "step_matrix"), "mean_us");
    json_t *rows = json_array();
    for (size_t row = 0; row < side; row++) {
        json_t *cells = json_array();
        for (size_t column = 0; column < side; column++) {
            const double mean = json_number_value(json_array_get(json_array_get(old, row), column));
            const double total = mean * earlier + cell_us(by_rank, row, column, width);
            json_array_append_new(cells, new_real(total / (earlier + 1)));
        }
        json_array_append_new(rows, cells);
    }
    json_object_set_new(record, "step_matrix",
                        json_pack("{so so}", "ranks_per_cell", new_count(width), "mean_us", rows));
}

static int faster_first(const void *left, const void *right) {
    const double a = ((const crossing *)left)->ns;
    const double b = ((const crossing *)right)->ns;
    return (a > b) - (a < b);
}

/* The upper median, so that where half of these steps are slow, they accuse nobody. */
static double median_without(const crossing *sorted, size_t count, size_t host) {
    size_t others = 0;
    for (size_t i = 0; i < count; i++) others += sorted[i].from != host && sorted[i].to != host;
    for (size_t i = 0, seen = 0; i < count; i++) {
        if (sorted[i].from == host || sorted[i].to == host) continue;
        if (seen++ == others / 2) return sorted[i].ns;
    }
    return NAN;
}

/* A host is measured against the steps that it has no part in. */
static json_t *judge(const crossing *sorted, size_t count, size_t host, const char *name) {
    const double usual = median_without(sorted, count, host);
    double each_way = 0;
    double slow_out = 0;
    double slow_in = 0;
    for (size_t i = 0; i < count; i++) {
        const bool slow = sorted[i].ns > SLOW_FACTOR * usual;
        each_way += sorted[i].from == host;
        slow_out += slow && sorted[i].from == host;
        slow_in += slow && sorted[i].to == host;
    }
    if (isnan(usual)) each_way = NAN;
    return json_pack("{ss so so so}", "host", name, "others_us", new_real(usual / 1e3),
                     "slow_sending", new_real(slow_out / each_way), "slow_receiving",
                     new_real(slow_in / each_way));
}

/* Steps within a host are left out: they are faster for a reason that is no fault. */
static json_t *judge_hosts(const json_t *by_rank, const json_t *placement) {
    const size_t ranks = json_array_size(by_rank);
    size_t *host_of = must_calloc(ranks, sizeof *host_of);
    json_t *firsts = json_object();
    for (size_t rank = 0; rank < ranks; rank++) {
        const char *name = get_text(json_array_get(placement, rank), "host");
        if (!json_object_get(firsts, name)) json_object_set_new(firsts, name, new_count(rank));
        host_of[rank] = get_count(firsts, name);
    }
    crossing *steps = must_calloc(ranks * ranks, sizeof *steps);
    size_t count = 0;
    for (size_t from = 0; from < ranks; from++) {
        for (size_t to = 0; to < ranks; to++) {
            if (host_of[from] == host_of[to]) continue;
            steps[count++] = (crossing){step_ns(by_rank, from, to), host_of[from], host_of[to]};
        }
    }
    qsort(steps, count, sizeof *steps, faster_first);
    json_t *hosts = json_array();
    for (size_t rank = 0; rank < ranks; rank++) {
        const char *name = get_text(json_array_get(placement, rank), "host");
        if (host_of[rank] == rank) json_array_append_new(hosts, judge(steps, count, rank, name));
    }
    free(steps);
    json_decref(firsts);
    free(host_of);
    return hosts;
}

void record_reduce_shift(json_t *round, json_t *record) {
    const json_t *by_rank = json_object_get(round, "by_rank");
    if (!json_object_get(detail_of(by_rank, 0), "step_ns")) return;
    fold_matrix(record, by_rank);
    json_object_set_new(round, "hosts", judge_hosts(by_rank, json_object_get(record, "placement")));
    for (size_t rank = 0; rank < json_array_size(by_rank); rank++) {
        json_object_del(detail_of(by_rank, rank), "step_ns");
    }
}
