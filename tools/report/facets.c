#include "tools/report/facets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/findings.h"
#include "tools/analysis/summary.h"

#define ROW_KEY_MAX 64

static const char *const candidates[] = {
    "tool",    "run",  "stage",   "ranks", "peers",  "window", "batch", "burst", "senders",
    "compute", "wait", "buffers", "touch", "verify", "pin",    "mix",   "env"};

void group_add(json_t *groups, const char *name, json_t *item) {
    if (!json_object_get(groups, name)) json_object_set_new_nocheck(groups, name, json_array());
    json_array_append(json_object_get(groups, name), item);
}

json_t *grouped_by(const json_t *items, const char *key) {
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(items); i++)
        group_add(groups, get_text(json_array_get(items, i), key), json_array_get(items, i));
    return groups;
}

static const char *row_key(uint64_t row, const char *label, char key[ROW_KEY_MAX]) {
    snprintf(key, ROW_KEY_MAX, "%zu %s", (size_t)row, label);
    return key;
}

json_t *index_labelled(const json_t *items) {
    json_t *index = json_object();
    char key[ROW_KEY_MAX];
    for (size_t i = json_array_size(items); i--;) {
        json_t *item = json_array_get(items, i);
        json_object_set(index, row_key(get_count(item, "row"), get_text(item, "label"), key), item);
    }
    return index;
}

const json_t *find_labelled(const json_t *index, uint64_t row, const char *label) {
    char key[ROW_KEY_MAX];
    return json_object_get(index, row_key(row, label, key));
}

json_t *those_that(const json_t *records, record_test *wanted) {
    json_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (wanted(json_array_get(records, i)))
            json_array_append(chosen, json_array_get(records, i));
    }
    return chosen;
}

bool any_that(const json_t *records, record_test *wanted) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (wanted(json_array_get(records, i))) return true;
    }
    return false;
}

bool is_usual(const json_t *record) {
    return !record_is_deep(record) && !is_batched(record) && !text_is(record, "label", "cpu");
}

bool is_timed(const json_t *record) {
    return !isnan(typical_latency(record).value);
}

bool is_mean_only(const json_t *record) {
    return is_timed(record) && isnan(metric_value(record, METRIC_P50));
}

typedef struct ranked {
    uint64_t size;
    size_t place;
    json_t *record;
} ranked;

static int by_size(const void *a, const void *b) {
    const ranked *left = a;
    const ranked *right = b;
    if (left->size != right->size) return left->size < right->size ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

void sort_by_size(json_t *records) {
    const size_t count = json_array_size(records);
    ranked *all = must_calloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        json_t *record = json_incref(json_array_get(records, i));
        all[i] = (ranked){get_count(record, "size"), i, record};
    }
    qsort(all, count, sizeof *all, by_size);
    for (size_t i = 0; i < count; i++) json_array_set_new(records, i, all[i].record);
    free(all);
}

json_t *facet_of(const json_t *record, const char *key) {
    json_t *value = json_object_get(json_object_get(record, "sweep"), key);
    if (!value) value = json_object_get(record, key);
    if (!value) value = json_object_get(json_object_get(record, "params"), key);
    return json_is_null(value) ? NULL : value;
}

/* Other tools do not say how they wait and so on, which is no difference. Of these it is one. */
static bool absence_counts(const char *key) {
    return !strcmp(key, "mix") || !strcmp(key, "env") || !strcmp(key, "tool");
}

static bool varies(const json_t *records, const char *key) {
    const json_t *seen = NULL;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *value = facet_of(json_array_get(records, i), key);
        if (!value && absence_counts(key)) value = json_null();
        if (seen && value && !json_equal(seen, value)) return true;
        if (value) seen = value;
    }
    return false;
}

bool sizes_vary(const json_t *records) {
    return varies(records, "size");
}

json_t *at_commonest_size(const json_t *all, record_test *wanted, tie_break tie) {
    json_t *records = those_that(all, wanted);
    sort_by_size(records);
    size_t best = 0;
    size_t best_count = 0;
    for (size_t first = 0, end = 0; first < json_array_size(records); first = end) {
        const uint64_t size = get_count(json_array_get(records, first), "size");
        while (end < json_array_size(records) &&
               get_count(json_array_get(records, end), "size") == size)
            end++;
        if (end - first < best_count + (tie == SMALLEST)) continue;
        best = first;
        best_count = end - first;
    }
    json_t *chosen = json_array();
    for (size_t i = 0; i < best_count; i++)
        json_array_append(chosen, json_array_get(records, best + i));
    json_decref(records);
    return chosen;
}

/* Another tool's name tells its file, unless it is in two. */
static bool needs_file(const json_t *records) {
    json_t *seen = json_object();
    bool needed = false;
    for (size_t i = 0; i < json_array_size(records) && !needed; i++) {
        const json_t *record = json_array_get(records, i);
        const char *source = *get_text(record, "tool") ? get_text(record, "transport") : "";
        json_t *file = json_object_get(record, "file");
        needed = json_object_get(seen, source) && !json_equal(json_object_get(seen, source), file);
        if (file) json_object_set(seen, source, file);
    }
    json_decref(seen);
    return needed;
}

json_t *facets_of(const json_t *records) {
    json_t *facets = json_object();
    for (size_t i = 0; i < json_array_size(records); i++)
        json_object_update_missing(facets, json_object_get(json_array_get(records, i), "sweep"));
    if (needs_file(records)) json_object_set(facets, "file", json_null());
    /* Nothing else tells some of these from the records that `compare` always makes. */
    if (any_that(records, record_is_deep)) json_object_set(facets, "label", json_null());
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (varies(records, candidates[i])) json_object_set(facets, candidates[i], json_null());
    }
    return facets;
}

json_t *facet_text(const json_t *record, const char *key) {
    json_t *value = facet_of(record, key);
    if (!value) return json_string(strcmp(key, "tool") != 0 ? "" : "xport");
    if (json_is_string(value)) return json_incref(value);
    if (json_is_boolean(value)) return json_string(json_is_true(value) ? "on" : "off");
    if (!strcmp(key, "mix")) return json_string("of sizes");
    char *dump = must(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT));
    json_t *text = json_string(dump);
    free(dump);
    return text;
}

static void cut_setting(char *spec, const char *key, const char *value) {
    const size_t key_len = strlen(key);
    const size_t len = key_len + 1 + strlen(value);
    for (char *at = strchr(spec, ':'); at; at = strchr(at + 1, ',')) {
        char *next = at + 1 + strcspn(at + 1, ",");
        if (next != at + 1 + len || strncasecmp(at + 1, key, key_len) != 0 ||
            strncmp(at + 2 + key_len, value, strlen(value)) != 0)
            continue;
        if (*next) *next = *at;
        memmove(at, next, strlen(next) + 1);
        return;
    }
}

json_t *row_name(const json_t *record, const json_t *where) {
    char *spec = must(strdup(get_text(record, "transport")));
    json_t *sweep = json_object_get(record, "sweep");
    for (void *at = json_object_iter(sweep); at; at = json_object_iter_next(sweep, at)) {
        const char *key = json_object_iter_key(at);
        cut_setting(spec, key, get_text(sweep, key));
        /* Sweeping the depth also fixes it. */
        if (!strcasecmp(key, "srq")) cut_setting(spec, "srq_max", get_text(sweep, key));
    }
    const char *from = get_text(where, "from");
    json_t *name =
        *from ? json_sprintf("%s %s->%s", spec, from, get_text(where, "to")) : json_string(spec);
    free(spec);
    return name;
}

json_t *wire_label(const json_t *where) {
    const char *wire = get_text(where, "wire");
    return json_sprintf("%s%s", *wire ? wire : "-", get_flag(where, "emulated") ? "*" : "");
}

json_t *full_name(const json_t *record, json_t *facets, const char *except) {
    json_t *name = row_name(record, record);
    for (void *at = json_object_iter(facets); at; at = json_object_iter_next(facets, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = facet_text(record, key);
        const char *text = json_string_value(value);
        const bool bare = !strcmp(key, "file") || !strcmp(key, "tool");
        const bool ours = !strcmp(key, "tool") && !facet_of(record, key);
        if (*text && !ours && strcmp(key, except) != 0) {
            json_t *longer = json_sprintf("%s, %s%s%s", json_string_value(name), bare ? "" : key,
                                          bare ? "" : "=", text);
            json_decref(name);
            name = longer;
        }
        json_decref(value);
    }
    return name;
}

/* Namespaces of one kernel are hosts of their own, but one machine. */
static bool on_one_machine(const json_t *record) {
    const json_t *ranks = json_object_get(record, "placement");
    const char *scope = get_text(record, "scope");
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        if (get_real(json_array_get(ranks, i), "machine") != 0) return false;
    }
    return json_array_size(ranks) || !strcmp(scope, "loopback") || !strcmp(scope, "one host");
}

unsigned caveats_of(const json_t *record) {
    return (get_flag(record, "emulated") ? CAVEAT_EMULATED : 0U) |
           (on_one_machine(record) ? CAVEAT_SAME_HOST : 0U);
}

const char *caveats_text(unsigned caveats) {
    static const char *const texts[] = {"", "emulated", "same host", "emulated, same host"};
    return texts[caveats];
}
