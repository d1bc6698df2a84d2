#include "bench/base/flags.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/error.h"
#include "core/units.h"

const flag *flag_find(const flag *table, const char *name) {
    for (const flag *row = table; row->name; row++) {
        if (strcmp(row->name, name) == 0) return row;
    }
    return NULL;
}

static bool takes_auto(const flag *row) {
    return row->type != FLAG_CHOICE && row->initial && strcmp(row->initial, "auto") == 0;
}

static const char *number_text(const flag *row, uint64_t value, char out[XP_UNIT_TEXT_MAX]) {
    if (row->type == FLAG_TIME) return xp_format_time(value, out);
    if (row->type != FLAG_COUNT) return xp_format_size(value, out);
    snprintf(out, XP_UNIT_TEXT_MAX, "%" PRIu64, value);
    return out;
}

static void list_choices(const char *const *choices, char out[FLAG_FORM_MAX]) {
    for (size_t i = 0; choices[i]; i++) {
        const size_t used = strlen(out);
        const char *joint = choices[i + 1] ? ", " : " or ";
        snprintf(out + used, FLAG_FORM_MAX - used, "%s%s", i ? joint : "", choices[i]);
    }
}

const char *flag_form(const flag *row, char out[FLAG_FORM_MAX]) {
    static const char *const nouns[] = {
        [FLAG_COUNT] = "a whole number",
        [FLAG_SIZE] = "a size",
        [FLAG_TIME] = "a time with its unit,",
        [FLAG_SWITCH] = "on or off",
        [FLAG_CHOICE] = "",
        [FLAG_TEXT] = "text that is not empty",
        [FLAG_TEXTS] = "text that is not empty, up to 64 times",
        [FLAG_SIZES] = "up to 64 different sizes, as 8,64k or the doubling range 0..4M, each",
    };
    char low[XP_UNIT_TEXT_MAX];
    char high[XP_UNIT_TEXT_MAX];
    snprintf(out, FLAG_FORM_MAX, "%s", nouns[row->type]);
    if (row->type == FLAG_CHOICE) list_choices(row->choices, out);
    if (row->max) {
        snprintf(out, FLAG_FORM_MAX, "%s%s from %s to %s", takes_auto(row) ? "auto or " : "",
                 nouns[row->type], number_text(row, row->min, low),
                 number_text(row, row->max, high));
    }
    return out;
}

static bool parse_number(const flag *row, const char *text, uint64_t *out) {
    bool (*parse)(const char *, uint64_t *) =
        row->type == FLAG_TIME ? xp_parse_time : xp_parse_size;
    uint64_t value = FLAG_AUTO;
    const bool automatic = takes_auto(row) && strcasecmp(text, "auto") == 0;
    if (!automatic && (!parse(text, &value) || value < row->min || value > row->max)) return false;
    *out = value;
    return true;
}

static bool parse_switch(const char *text, uint64_t *out) {
    bool on = false;
    if (!xp_parse_switch(text, &on)) return false;
    *out = on;
    return true;
}

static bool parse_choice(const char *const *choices, const char *text, uint64_t *out) {
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(choices[i], text) != 0) continue;
        *out = i;
        return true;
    }
    return false;
}

static bool add_size(size_list *list, uint64_t size) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == size) return false;
    }
    if (list->count == FLAG_LIST_MAX) return false;
    list->items[list->count++] = size;
    return true;
}

/* "SIZE" or "FIRST..LAST", which doubles and holds both its ends. */
static bool add_range(const flag *row, char *text, size_list *list) {
    char *dots = strstr(text, "..");
    if (dots) *dots = '\0';
    uint64_t size = 0;
    uint64_t last = 0;
    if (!parse_number(row, text, &size)) return false;
    if (!parse_number(row, dots ? dots + 2 : text, &last) || last < size) return false;
    for (; size < last; size = size ? 2 * size : 1) {
        if (!add_size(list, size)) return false;
    }
    return add_size(list, last);
}

static bool parse_sizes(const flag *row, const char *text, size_list *out) {
    char *copy = must(strdup(text));
    size_list list = {0};
    bool good = true;
    for (char *rest = copy; good && rest;) good = add_range(row, strsep(&rest, ","), &list);
    free(copy);
    if (good) *out = list;
    return good;
}

static bool add_text(text_list *list, const char *text) {
    if (list->count == FLAG_LIST_MAX) return false;
    list->items[list->count++] = text;
    return true;
}

static bool parse_field(const flag *row, const char *text, void *field) {
    switch (row->type) {
        case FLAG_SWITCH:
            return parse_switch(text, field);
        case FLAG_CHOICE:
            return parse_choice(row->choices, text, field);
        case FLAG_TEXT:
            *(const char **)field = text;
            return true;
        case FLAG_TEXTS:
            return add_text(field, text);
        case FLAG_SIZES:
            return parse_sizes(row, text, field);
        default:
            return parse_number(row, text, field);
    }
}

int flag_set(const flag *row, void *values, const char *text, xp_error *why) {
    if (*text && parse_field(row, text, (char *)values + row->offset)) return 0;
    char form[FLAG_FORM_MAX];
    return xp_error_set(why, -EINVAL, "--%s takes %s, not '%.80s'", row->name, flag_form(row, form),
                        text);
}

void flags_init(const flag *table, void *values) {
    for (const flag *row = table; row->name; row++) {
        if (row->initial && flag_set(row, values, row->initial, NULL)) abort();
    }
}

static json_t *save_value(const flag *row, uint64_t value) {
    char text[XP_UNIT_TEXT_MAX];
    if (value == FLAG_AUTO) return json_string("auto");
    if (row->type == FLAG_SWITCH) return json_boolean(value);
    if (row->type == FLAG_CHOICE) return json_string(row->choices[value]);
    if (row->type == FLAG_TIME) return json_string(xp_format_time(value, text));
    return new_count(value);
}

json_t *flags_save(const flag *table, const void *values) {
    json_t *saved = json_object();
    for (const flag *row = table; row->name; row++) {
        const void *field = (const char *)values + row->offset;
        json_object_set_new(saved, row->name, save_value(row, *(const uint64_t *)field));
    }
    return saved;
}

int flags_load(const flag *table, void *values, const json_t *saved, xp_error *why) {
    int rc = 0;
    for (const flag *row = table; row->name && !rc; row++) {
        const json_t *value = json_object_get(saved, row->name);
        char *dumped = json_dumps(value, JSON_ENCODE_ANY);
        const char *text = json_is_string(value) ? json_string_value(value) : dumped;
        rc = flag_set(row, values, text ? text : "", why);
        free(dumped);
    }
    return rc;
}
