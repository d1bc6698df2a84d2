#include "tools/analysis/fit_protocol.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution_cost.h"

/* Settings at which a stack changes its ways with no counter to show it. */
static const struct {
    const char *key;
    bool inclusive; /* a message of just that size is already on the far side */
} thresholds[] = {
    {"rndv_thresh", true},     {"zcopy_thresh", true}, {"bcopy_thresh", true},
    {"tcp_tx_seg_size", true}, {"rndv_chunk", false},
};

const char *protocol_of(const json_t *record) {
    if (is_floor(record)) return "bare";
    const json_t *counters = json_object_get(record, "counters");
    const uint64_t ring = get_count(counters, "sent_ring");
    const uint64_t small = ring + get_count(counters, "sent_eager");
    const uint64_t large = get_count(counters, "sent_rendezvous");
    if (!small && !large) {
        const double most = get_real(json_object_get(record, "link"), "eager_max");
        return get_real(record, "size") > most ? "rendezvous" : "eager";
    }
    if (large > small) return "rendezvous";
    const bool inlined = get_count(counters, "sent_inline") > small / 2;
    if (ring > small / 2) return inlined ? "inline ring" : "ring";
    return inlined ? "inline eager" : "eager";
}

static bool lies_between(const char *key, const json_t *value, uint64_t below, uint64_t above) {
    for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
        uint64_t size = 0;
        if (strcasecmp(key, thresholds[i].key) != 0 || !json_is_string(value) ||
            !xp_parse_size(json_string_value(value), &size)) {
            continue;
        }
        return thresholds[i].inclusive ? below < size && size <= above
                                       : below <= size && size < above;
    }
    return false;
}

json_t *protocol_switch(const json_t *below, const json_t *above) {
    const char *before = protocol_of(below);
    const char *after = protocol_of(above);
    json_t *settings = json_object_get(above, "settings");
    if (strcmp(before, after) != 0) {
        const uint64_t most = get_count(json_object_get(above, "link"), "eager_max");
        char size[XP_UNIT_TEXT_MAX];
        return get_count(below, "size") <= most && most < get_count(above, "size")
                   ? json_sprintf("%s gives way to %s past eager_max=%s", before, after,
                                  xp_format_size(most, size))
                   : json_sprintf("%s gives way to %s", before, after);
    }
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        if (lies_between(key, value, get_count(below, "size"), get_count(above, "size"))) {
            return json_sprintf("the size crosses %s=%s", key, json_string_value(value));
        }
    }
    return NULL;
}
