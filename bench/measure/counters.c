#include "bench/measure/counters.h"

#include <string.h>
#include <sys/param.h>

#include "bench/base/json.h"

static const char *const kind_names[] = {
    [XP_COUNTER_TOTAL] = "total",
    [XP_COUNTER_PORT] = "port",
    [XP_COUNTER_LEVEL] = "level",
    [XP_COUNTER_LOW] = "low",
};

static const xp_counter *find(const counter_reading *reading, const char *name) {
    for (size_t i = 0; i < reading->count; i++) {
        if (strcmp(reading->items[i].name, name) == 0) return &reading->items[i];
    }
    return NULL;
}

void counters_between(const counter_reading *before, const counter_reading *after, json_t *values,
                      json_t *kinds) {
    for (size_t i = 0; i < after->count; i++) {
        const xp_counter *counter = &after->items[i];
        uint64_t value = counter->value;
        if (counter->kind == XP_COUNTER_TOTAL || counter->kind == XP_COUNTER_PORT) {
            const xp_counter *earlier = find(before, counter->name);
            if (!earlier || earlier->value > value) continue; /* unread, or reset by someone */
            value -= earlier->value;
        }
        json_object_set_new(values, counter->name, new_count(value));
        json_object_set_new(kinds, counter->name, json_string(kind_names[counter->kind]));
    }
}

static uint64_t join(const char *kind, counter_join how, uint64_t a, uint64_t b) {
    if (!strcmp(kind, kind_names[XP_COUNTER_LOW])) return MIN(a, b);
    if (!strcmp(kind, kind_names[XP_COUNTER_LEVEL]) && how == JOIN_ROUND) return MAX(a, b);
    if (!strcmp(kind, kind_names[XP_COUNTER_PORT]) && how == JOIN_RANK_SAME_PORT) return a;
    return a + b;
}

void counters_join(json_t *values, json_t *more, const json_t *kinds, counter_join how) {
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(more, name, value) {
        if (!json_is_integer(value)) continue;
        uint64_t joined = get_count(more, name);
        if (json_is_integer(json_object_get(values, name))) {
            joined = join(get_text(kinds, name), how, get_count(values, name), joined);
        }
        json_object_set_new(values, name, new_count(joined));
    }
}
