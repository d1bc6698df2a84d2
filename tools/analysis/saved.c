#include "tools/analysis/saved.h"

#include <stdlib.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/differences.h"
#include "tools/analysis/drift.h"

/* Records are the same cell only if they carried the same load. */
static char *cell_key(const json_t *record, bool with_transport) {
    static const char *const own[] = {"pattern", "size", "ranks", "label", "sweep"};
    static const char *const load[] = {"peers",   "window",  "batch", "burst", "senders",
                                       "compute", "buffers", "touch", "verify"};
    /* A mix's seed differs from run to run, and only orders its sizes. */
    json_t *parts = json_pack("[s b O?]", with_transport ? get_text(record, "transport") : "",
                              text_is(record, "direction", "reverse"),
                              json_object_get(json_object_get(record, "mix"), "sizes"));
    for (size_t i = 0; i < COUNT_OF(own) + COUNT_OF(load); i++) {
        json_t *part = i < COUNT_OF(own) ? json_object_get(record, own[i])
                                         : json_object_get(json_object_get(record, "params"),
                                                           load[i - COUNT_OF(own)]);
        json_array_append(parts, part ? part : json_null());
    }
    char *key = must(json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS));
    json_decref(parts);
    return key;
}

static bool one_transport(const json_t *records) {
    for (size_t i = 1; i < json_array_size(records); i++) {
        if (!text_is(json_array_get(records, i), "transport",
                     get_text(json_array_get(records, 0), "transport")))
            return false;
    }
    return true;
}

/* Each key has a queue, since a spec may be given twice. */
static json_t *index_cells(const json_t *records, bool with_transport) {
    json_t *index = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        char *key = cell_key(json_array_get(records, i), with_transport);
        if (!json_object_get(index, key)) json_object_set_new(index, key, json_array());
        json_array_append(json_object_get(index, key), json_array_get(records, i));
        free(key);
    }
    return index;
}

/* `what` is a record or a failure. Takes `why`. */
static void add_missing(json_t *regress, const json_t *what, json_t *why) {
    json_t *name = *get_text(what, "pattern") ? gate_cell_name(what) : json_string("a run");
    json_array_append_new(
        json_object_get(regress, "missing"),
        json_pack("{so so}", "cell",
                  json_sprintf("%s on %s", json_string_value(name), get_text(what, "transport")),
                  "why", why));
    json_decref(name);
}

/* Adds to `cited` the entry whose cause it gives. */
static void note_missing(json_t *regress, const json_t *record, const json_t *changed,
                         json_t *cited) {
    json_t *reason = NULL;
    static const char *const lists[] = {"failures", "unavailable"};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const json_t *entries = json_object_get(changed, lists[list]);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            json_t *entry = json_array_get(entries, i);
            if (text_is(entry, "transport", get_text(record, "transport"))) reason = entry;
        }
    }
    if (reason) json_array_append(cited, reason);
    add_missing(regress, record,
                json_string(reason ? get_text(reason, "cause") : "the new file has no such cell"));
}

static bool holds(const json_t *array, const json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_array_get(array, i) == item) return true;
    }
    return false;
}

/* A cell that failed after some rounds is in the file all the same. */
static void note_failures(json_t *regress, const json_t *failures, const json_t *cited) {
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        if (holds(cited, failure)) continue;
        add_missing(regress, failure,
                    json_sprintf("the new run failed in phase %s: %s", get_text(failure, "phase"),
                                 get_text(failure, "cause")));
    }
}

static void compare_settings(json_t *found, const json_t *old, const json_t *changed) {
    static const char *const keys[] = {"transport", "wire",     "scope",  "shared_cores",
                                       "link",      "settings", "params", "env"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *path = must(json_sprintf("%s: %s", get_text(old, "transport"), keys[i]));
        differences_add(found, json_string_value(path), json_object_get(old, keys[i]),
                        json_object_get(changed, keys[i]));
        json_decref(path);
    }
}

/* A host that the other file does not have is set against the one in its place. */
static void compare_hosts(json_t *found, json_t *old, json_t *changed) {
    void *other = json_object_iter(changed);
    const char *name = NULL;
    json_t *host = NULL;
    json_object_foreach(old, name, host) {
        json_t *twin = json_object_get(changed, name);
        while (!twin && other && json_object_get(old, json_object_iter_key(other)))
            other = json_object_iter_next(changed, other);
        if (!twin) {
            json_t *names = json_pack("[ss?]", name, json_object_iter_key(other));
            differences_add(found, "host", json_array_get(names, 0), json_array_get(names, 1));
            json_decref(names);
            twin = json_object_iter_value(other);
            other = json_object_iter_next(changed, other);
        }
        if (twin) differences_add(found, name, host, twin);
    }
}

static void add_notes(json_t *regress, const json_t *old, const json_t *changed) {
    json_t *notes = json_object_get(regress, "notes");
    const size_t extra = json_array_size(json_object_get(changed, "results")) -
                         json_array_size(json_object_get(regress, "cells"));
    if (extra)
        json_array_append_new(
            notes, json_sprintf("Cells in the new file alone, and not judged: %zu.", extra));
    if (json_is_false(json_object_get(old, "complete")))
        json_array_append_new(notes, json_string("The old run is incomplete."));
    if (json_is_false(json_object_get(changed, "complete")))
        json_array_append_new(notes, json_string("The new run is incomplete."));
}

json_t *saved_judge(const json_t *old, const json_t *changed, double threshold, double drift) {
    const json_t *records = json_object_get(old, "results");
    const json_t *new_records = json_object_get(changed, "results");
    /* One spec in each file is a comparison of those two, unless the new run lost rows. */
    const bool by_transport = !one_transport(records) || !one_transport(new_records) ||
                              json_array_size(json_object_get(changed, "failures")) ||
                              json_array_size(json_object_get(changed, "unavailable"));
    const gate_rules rules = {threshold, json_array_size(records), drift_log_ratio, &drift};
    json_t *method = json_sprintf(
        "The runs were not paired, so each interval allows for at least %g%% of drift.",
        100 * drift);
    json_t *regress = gate_new("saved", threshold, json_string_value(method));
    json_t *index = index_cells(new_records, by_transport);
    json_t *found = json_object();
    json_t *cited = json_array();
    differences_add(found, "xport", json_object_get(old, "version"),
                    json_object_get(changed, "version"));
    compare_hosts(found, json_object_get(old, "hosts"), json_object_get(changed, "hosts"));
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        char *key = cell_key(record, by_transport);
        json_t *twins = json_object_get(index, key);
        if (json_array_size(twins)) {
            json_array_append_new(json_object_get(regress, "cells"),
                                  gate_judge(record, json_array_get(twins, 0), &rules));
            compare_settings(found, record, json_array_get(twins, 0));
            json_array_remove(twins, 0);
        } else {
            note_missing(regress, record, changed, cited);
        }
        free(key);
    }
    note_failures(regress, json_object_get(changed, "failures"), cited);
    json_object_set_new(regress, "differences", new_values(found));
    add_notes(regress, old, changed);
    json_decref(cited);
    json_decref(index);
    json_decref(method);
    return regress;
}
