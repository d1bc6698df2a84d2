#include "tools/analysis/attribution.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "tools/analysis/attribution_cost.h"
#include "tools/analysis/fit.h"
#include "tools/analysis/summary.h"

/* A ratio of costs matters if its median is past MATTERS and its whole interval past SURELY. */
#define MATTERS 1.10
#define SURELY 1.05
/* A stack reaches the floor if the whole interval is below this. */
#define REACHES 1.15
/* Headers take 2% to 10% of a link. Payload above its rate shows that the rate is not real. */
#define LINK_FULL 0.88
#define LINK_EXCEEDED 1.02

static bool agree(const json_t *a, const json_t *b, const char *const *keys) {
    for (; *keys; keys++) {
        const json_t *left = json_object_get(a, *keys);
        const json_t *right = json_object_get(b, *keys);
        if (left != right && !json_equal(left, right)) return false;
    }
    return true;
}

/* Each stack has its own name for shared memory. */
static bool same_wire(const json_t *a, const json_t *b) {
    return agree(a, b, (const char *[]){"wire", "scope", "placement", "direction", NULL}) &&
           (text_is(a, "wire", "shm") ||
            agree(json_object_get(a, "link"), json_object_get(b, "link"),
                  (const char *[]){"device", "port", NULL}));
}

static bool same_traffic(const json_t *a, const json_t *b) {
    return agree(a, b, (const char *[]){"pattern", "size", NULL}) &&
           agree(json_object_get(a, "params"), json_object_get(b, "params"),
                 (const char *[]){"wait", "buffers", "touch", "verify", "peers", "window",
                                  "compute", NULL});
}

static const json_t *best_floor(const json_t *records, const json_t *stack) {
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *one = json_array_get(records, i);
        if (!is_floor(one) || !same_traffic(one, stack)) continue;
        if (!best || cost_of(one) < cost_of(best)) best = one;
    }
    return best;
}

/* Bytes a second of the slowest host's port, or NaN. Traffic within a host never meets it. */
static double link_rate(const json_t *document, const json_t *record) {
    if (!text_is(record, "scope", "network")) return NAN;
    const json_t *link = json_object_get(record, "link");
    const json_t *ranks = json_object_get(record, "placement");
    const bool rdma = text_is(record, "wire", "rdma");
    json_t *name =
        rdma ? json_sprintf("%s:%" PRIu64, get_text(link, "device"), get_count(link, "port"))
             : json_string(get_text(link, "device"));
    double bits = NAN;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *host = json_object_get(json_object_get(document, "hosts"),
                                             get_text(json_array_get(ranks, i), "host"));
        const json_t *ports = json_object_get(host, rdma ? "rdma" : "interfaces");
        bits = fmin(bits,
                    get_real(json_object_get(ports, json_string_value(name)), "link_bits_per_s"));
    }
    json_decref(name);
    return bits / 8;
}

static bool is_slower(estimate ratio) {
    return ratio.value > MATTERS && ratio.low > SURELY;
}

static estimate inverse(estimate ratio) {
    return (estimate){1 / ratio.value, 1 / ratio.high, 1 / ratio.low};
}

static const char *limit_of(const json_t *stack, estimate ratio, bool fills_link) {
    if (fills_link) return "wire";
    if (is_slower(ratio)) return "stack";
    if (is_slower(inverse(ratio))) return is_batched(stack) ? "packing" : "ahead";
    return ratio.high < REACHES ? "wire" : "cannot tell";
}

static json_t *new_figure(const json_t *record) {
    return new_excerpt(record,
                       (const char *[]){"transport", "row", "pattern", "size", "label", NULL});
}

static json_t *split(const json_t *stack, const json_t *floor, double link_bytes) {
    const estimate ratio = cost_ratio(stack, floor, 1);
    const estimate bytes = metric_estimate(stack, METRIC_BYTES);
    const double share = bytes.value / link_bytes;
    const bool fills_link =
        !is_pingpong(stack) && bytes.low / link_bytes >= LINK_FULL && share <= LINK_EXCEEDED;
    estimate wire = metric_estimate(floor, METRIC_P50);
    if (!is_pingpong(stack)) {
        const estimate rate = inverse(metric_estimate(floor, METRIC_MESSAGES));
        wire = (estimate){1e6 * rate.value, 1e6 * rate.low, 1e6 * rate.high};
    }
    json_t *figure = new_figure(stack);
    json_object_update_new(
        figure, json_pack("{sO? so so so so sb ss}", "floor", json_object_get(floor, "transport"),
                          "wire_us", new_estimate(wire), "stack_us",
                          new_estimate(cost_difference(stack, floor)), "ratio", new_estimate(ratio),
                          "link_share", share <= LINK_EXCEEDED ? new_real(share) : json_null(),
                          "fills_link", fills_link, "limit", limit_of(stack, ratio, fills_link)));
    return figure;
}

static bool same_backend(const json_t *a, const json_t *b) {
    const size_t length = strcspn(get_text(a, "transport"), ":");
    return length == strcspn(get_text(b, "transport"), ":") &&
           !strncmp(get_text(a, "transport"), get_text(b, "transport"), length);
}

/* The row that a stack is set against: the first of its backend, or with no floor the first. */
static const json_t *rival_of(const json_t *records, const json_t *stack, bool has_floor) {
    for (size_t i = 0; json_array_get(records, i) != stack; i++) {
        const json_t *one = json_array_get(records, i);
        if (!is_floor(one) && same_traffic(one, stack) && is_batched(one) == is_batched(stack) &&
            (!has_floor || same_backend(one, stack))) {
            return one;
        }
    }
    return NULL;
}

static json_t *contrast(const json_t *stack, const json_t *rival, size_t tests) {
    const estimate ratio = cost_ratio(stack, rival, tests);
    const char *call = is_slower(inverse(ratio)) ? "faster" : "cannot tell";
    json_t *figure = new_figure(stack);
    json_object_update_new(
        figure, json_pack("{ss so ss}", "against", get_text(rival, "transport"), "ratio",
                          new_estimate(ratio), "is", is_slower(ratio) ? "slower" : call));
    return figure;
}

/* `records` share a wire and a placement. */
static json_t *attribute_wire(const json_t *document, const json_t *records) {
    json_t *figures = json_array();
    json_t *contrasts = json_array();
    bool has_floor = false;
    size_t tests = 0;
    size_t index = 0;
    const json_t *one = NULL;
    json_array_foreach(records, index, one) has_floor |= is_floor(one);
    json_array_foreach(records, index, one) {
        tests += !is_floor(one) && rival_of(records, one, has_floor);
    }
    json_array_foreach(records, index, one) {
        if (is_floor(one)) continue;
        json_array_append_new(figures,
                              split(one, best_floor(records, one), link_rate(document, one)));
        const json_t *rival = rival_of(records, one, has_floor);
        if (rival) json_array_append_new(contrasts, contrast(one, rival, tests));
    }
    json_t *wire = new_excerpt(json_array_get(records, 0),
                               (const char *[]){"wire", "scope", "emulated", "from", "to", NULL});
    json_object_update_new(wire, json_pack("{so so}", "figures", figures, "contrasts", contrasts));
    return wire;
}

static json_t *group_by_wire(const json_t *records) {
    json_t *groups = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        size_t at = 0;
        while (at < json_array_size(groups) &&
               !same_wire(json_array_get(json_array_get(groups, at), 0), record)) {
            at++;
        }
        if (at == json_array_size(groups)) json_array_append_new(groups, json_array());
        json_array_append(json_array_get(groups, at), record);
    }
    return groups;
}

static json_t *verdict_on(const json_t *document, const json_t *attribution) {
    json_t *sentences = attribution_verdict(attribution);
    const json_t *findings = json_object_get(document, "findings");
    for (size_t i = 0; i < json_array_size(findings) && json_array_size(sentences); i++) {
        if (!text_is(json_array_get(findings, i), "rule", "cores-taken")) continue;
        json_array_insert_new(sentences, 0,
                              json_string("Other processes took the ranks' cores, so what follows "
                                          "may be wrong: run it again on idle ones."));
        break;
    }
    return sentences;
}

void attribute(json_t *document) {
    json_t *records = costed_records(document);
    json_t *groups = group_by_wire(records);
    json_t *wires = json_array();
    for (size_t i = 0; i < json_array_size(groups); i++) {
        json_array_append_new(wires, attribute_wire(document, json_array_get(groups, i)));
    }
    json_t *attribution = json_pack("{so}", "wires", wires);
    json_object_update_new(attribution, fit_sweeps(records));
    json_object_set_new(document, "attribution", attribution);
    json_object_set_new(document, "verdict", verdict_on(document, attribution));
    json_decref(groups);
    json_decref(records);
}
