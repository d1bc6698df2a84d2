#include "tools/analysis/gate_notes.h"

#include <math.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/findings_rules.h"

/* A path whose share of the messages moves by this much has changed. */
#define PATH_SHIFT_MIN 0.2

enum { RING, EAGER, RENDEZVOUS };

static const struct {
    const char *name;
    const char *counter;
} paths[] = {{"ring", "sent_ring"}, {"eager", "sent_eager"}, {"rendezvous", "sent_rendezvous"}};

static double total(const json_t *record, const char *counter) {
    const json_t *rounds = json_object_get(record, "rounds");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        sum += (double)get_count(json_object_get(json_array_get(rounds, i), "counters"), counter);
    }
    return sum;
}

static double messages_in(const json_t *record) {
    const json_t *rounds = json_object_get(record, "rounds");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        sum += (double)get_count(json_array_get(rounds, i), "messages");
    }
    return sum;
}

/* Null for a floor, which counts nothing. Where the payload goes by rendezvous, the rest is
 * acknowledgements, whose number follows the window and is no change of path. */
static json_t *shares_of(const json_t *record) {
    const bool large = total(record, paths[RENDEZVOUS].counter) > messages_in(record) / 2;
    double sent[COUNT_OF(paths)];
    double all = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        sent[i] = large && i != RENDEZVOUS ? 0 : total(record, paths[i].counter);
        all += sent[i];
    }
    json_t *shares = json_object();
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        json_object_set_new(shares, paths[i].name, new_real(sent[i] / all));
    }
    return shares;
}

static void add_paths(json_t *entry, json_t *notes, const json_t *base, const json_t *changed) {
    json_t *before = shares_of(base);
    json_t *after = shares_of(changed);
    bool moved = !text_is(base, "wire", get_text(changed, "wire"));
    if (moved) {
        json_array_append_new(notes,
                              json_sprintf("change of wire: from %s to %s", get_text(base, "wire"),
                                           get_text(changed, "wire")));
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const double from = get_real(before, paths[i].name);
        const double to = get_real(after, paths[i].name);
        if (!(fabs(to - from) >= PATH_SHIFT_MIN)) continue;
        moved = true;
        json_array_append_new(
            notes,
            json_sprintf("change of path: %s%s went from %.0f%% of messages to %.0f%%",
                         paths[i].name, i == RING ? " (eager-RDMA)" : "", 100 * from, 100 * to));
    }
    json_object_set_new(entry, "paths",
                        json_pack("{so so sb}", "base", before, "new", after, "changed", moved));
}

static void add_starvation(json_t *notes, const char *side, const json_t *record) {
    const double refusals = total(record, "rnr");
    if (refusals == 0 || !runs_dry(record)) return;
    const bool private_queues = text_is(json_object_get(record, "settings"), "srq", "0");
    json_array_append_new(
        notes, json_sprintf("%s starvation on the %s side: senders found no receive buffer %.0f "
                            "times (RNR); `xport tune` finds a depth that holds",
                            private_queues ? "receive queue" : "SRQ", side, refusals));
}

static void add_doubt(const json_t *entry, json_t *notes) {
    const json_t *figures = json_object_get(entry, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++) {
        if (!isnan(get_estimate(json_array_get(figures, i), "ratio").low)) continue;
        json_array_append_new(notes, json_string("too few rounds for an interval: raise --rounds"));
        return;
    }
}

void gate_add_notes(json_t *entry, const json_t *base, const json_t *changed) {
    json_t *notes = json_object_get(entry, "notes");
    add_starvation(notes, "base", base);
    add_starvation(notes, "new", changed);
    add_paths(entry, notes, base, changed);
    add_doubt(entry, notes);
}
