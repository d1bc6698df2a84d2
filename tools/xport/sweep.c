#include "tools/xport/sweep.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "bench/base/must.h"
#include "bench/base/spec.h"
#include "bench/launch/runner.h"
#include "core/error.h"

const flag sweep_flags[] = {
    {"sweep", FLAG_TEXTS, offsetof(sweep, given), NULL,
     "each value of a spec key or a flag below; repeats multiply", .value_name = "KEY=A,B,C"},
    {0},
};

static bool listed(const text_list *list, const char *text) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcasecmp(list->items[i], text) == 0) return true;
    }
    return false;
}

static int parse_axis(struct sweep_axis *axis, const char *text, xp_error *why) {
    char *rest = axis->key = must(strdup(text));
    strsep(&rest, "=");
    axis->parameter = flag_find(param_flags, axis->key);
    bool good = rest && *axis->key;
    while (good && rest) {
        const char *value = strsep(&rest, ",");
        good = *value && !strchr(value, '=') && !listed(&axis->values, value) &&
               axis->values.count < FLAG_LIST_MAX;
        if (good) axis->values.items[axis->values.count++] = value;
    }
    if (good) return 0;
    return xp_error_set(why, -EINVAL,
                        "--sweep takes KEY=A,B,C with up to %d different values, not '%.80s'",
                        FLAG_LIST_MAX, text);
}

int sweep_parse(sweep *self, xp_error *why) {
    text_list keys = {0};
    self->kept = json_array();
    self->points = 1;
    if (self->given.count > SWEEP_AXES_MAX) {
        return xp_error_set(why, -EINVAL, "--sweep may be given up to %d times", SWEEP_AXES_MAX);
    }
    for (size_t i = 0; i < self->given.count; i++) {
        struct sweep_axis *axis = &self->axes[self->axis_count++];
        if (parse_axis(axis, self->given.items[i], why)) return -EINVAL;
        if (listed(&keys, axis->key))
            return xp_error_set(why, -EINVAL, "'%s' is swept twice", axis->key);
        if (!strcasecmp(axis->key, "size") || !strcasecmp(axis->key, "sizes")) {
            return xp_error_set(why, -EINVAL, "sweep sizes with --sizes A,B,C");
        }
        keys.items[keys.count++] = axis->key;
        self->points *= axis->values.count;
    }
    if (self->points <= CELLS_MAX) return 0;
    return xp_error_set(why, -EINVAL, "the sweeps make %zu combinations: the limit is %d",
                        self->points, CELLS_MAX);
}

static json_t *keep(sweep *self, json_t *value) {
    json_array_append_new(self->kept, must(value));
    return value;
}

/* The first sweep varies slowest. */
int sweep_apply(sweep *self, size_t point, cell *what, xp_error *why) {
    size_t stride = self->points;
    json_t *values = self->axis_count ? keep(self, json_object()) : NULL;
    for (const struct sweep_axis *axis = self->axes; axis < self->axes + self->axis_count; axis++) {
        stride /= axis->values.count;
        const char *value = axis->values.items[point / stride % axis->values.count];
        json_object_set_new(values, axis->key, json_string(value));
        if (axis->parameter) {
            if (flag_set(axis->parameter, &what->params, value, why)) return -EINVAL;
            continue;
        }
        for (const struct sweep_axis *earlier = self->axes; earlier < axis; earlier++) {
            if (earlier->parameter || !spec_same_key(what->spec, earlier->key, axis->key)) continue;
            return xp_error_set(why, -EINVAL, "'%s' is swept twice", axis->key);
        }
        what->spec = json_string_value(keep(self, spec_with(what->spec, axis->key, value)));
        /* A queue that grew by itself would hide the depth that is being tried. */
        if (!strcasecmp(axis->key, "srq") && !spec_has(what->spec, "srq_max")) {
            what->spec = json_string_value(keep(self, spec_with(what->spec, "srq_max", value)));
        }
    }
    what->sweep = values;
    return 0;
}

void sweep_free(sweep *self) {
    for (size_t i = 0; i < self->axis_count; i++) free(self->axes[i].key);
    json_decref(self->kept);
}
