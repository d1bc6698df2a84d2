/* The tables of single ranks that follow a pattern's own. */
#include <inttypes.h>
#include <math.h>

#include "bench/base/json.h"
#include "core/units.h"
#include "tools/report/grid.h"
#include "tools/report/terminal.h"

static void print_title(const json_t *record, FILE *out) {
    char size[XP_UNIT_TEXT_MAX];
    fprintf(out, "%s on %s, size %s", get_text(record, "pattern"), get_text(record, "transport"),
            xp_format_size(get_count(record, "size"), size));
    const char *key = NULL;
    const json_t *value = NULL;
    json_t *sweep = json_object_get(record, "sweep");
    json_object_foreach(sweep, key, value) {
        fprintf(out, ", %s=%s", key, get_text(sweep, key));
    }
    fputs(":\n", out);
}

static grid titled(size_t labels, const char *const *titles) {
    grid table = grid_new(labels);
    grid_titles(&table, titles);
    return table;
}

static void add_rank(grid *table, const json_t *record, const json_t *item, const char *key) {
    const uint64_t rank = get_count(item, key);
    const json_t *place = json_array_get(json_object_get(record, "placement"), rank);
    grid_take(table, json_sprintf("%" PRIu64 "@%s", rank, get_text(place, "host")));
}

static void add_real(grid *table, const json_t *item, const char *key, double unit) {
    grid_figure(table, (estimate){get_real(item, key), NAN, NAN}, unit);
}

static void print_pairs(const json_t *record, const json_t *pairs, FILE *out) {
    grid table = titled(2, (const char *[]){"from", "to", "M msg/s", "GB/s", "share %", NULL});
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        grid_row(&table);
        add_rank(&table, record, pair, "from");
        add_rank(&table, record, pair, "to");
        add_real(&table, pair, "messages_per_s", 1e6);
        add_real(&table, pair, "bytes_per_s", 1e9);
        add_real(&table, pair, "share", 0.01);
    }
    grid_finish(&table, out);
}

static void add_step(grid *table, const json_t *record, const json_t *step) {
    add_real(table, step, "us", 1);
    add_rank(table, record, step, "to");
    add_rank(table, record, step, "from");
}

static void print_steps(const json_t *record, const json_t *steps, FILE *out) {
    grid table = titled(1, (const char *[]){"rank", "mean us", "worst us", "to", "from", "best us",
                                            "to", "from", NULL});
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *rank = json_array_get(steps, i);
        grid_row(&table);
        add_rank(&table, record, rank, "rank");
        add_real(&table, rank, "mean_us", 1);
        add_step(&table, record, json_object_get(rank, "worst"));
        add_step(&table, record, json_object_get(rank, "best"));
    }
    grid_finish(&table, out);
}

void print_slow_hosts(const json_t *record, FILE *out) {
    const json_t *hosts = json_object_get(record, "slow_hosts");
    if (!json_array_size(hosts)) {
        fputs(json_is_array(hosts) ? "No host keeps turning up in the slow steps.\n"
                                   : "It takes three hosts or more to single one out.\n",
              out);
    }
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        fprintf(out,
                "Slow host %s: %.0f%% of its steps as sender and %.0f%% as receiver took over "
                "twice the %.0f us of other hosts.\n",
                get_text(host, "host"), 100 * get_real(host, "slow_sending"),
                100 * get_real(host, "slow_receiving"), get_real(host, "others_us"));
    }
}

void print_ranks(const json_t *record, FILE *out) {
    const json_t *pairs = json_object_get(record, "pairs");
    const json_t *steps = json_object_get(record, "steps");
    if (!pairs && !steps) return;
    print_title(record, out);
    if (pairs) {
        print_pairs(record, pairs, out);
    } else {
        print_steps(record, steps, out);
        print_slow_hosts(record, out);
    }
    fputc('\n', out);
}
