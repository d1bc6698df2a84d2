#include "bench/base/flags.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/error.h"
#include "core/option_value.h"

_Static_assert(FLAG_AUTO == XP_AUTO, "core parses the values");

const flag *flag_find(const flag *table, const char *name) {
    for (const flag *row = table; row->name; row++) {
        if (strcmp(row->name, name) == 0) return row;
    }
    return NULL;
}

/* A row's values as core parses and describes them. Among choices, "auto" is just another. */
static xp_option option_of(const flag *row) {
    static const xp_option_type types[] = {
        [FLAG_COUNT] = XP_OPTION_COUNT,   [FLAG_SIZE] = XP_OPTION_SIZE,
        [FLAG_TIME] = XP_OPTION_TIME,     [FLAG_SWITCH] = XP_OPTION_SWITCH,
        [FLAG_CHOICE] = XP_OPTION_CHOICE, [FLAG_SIZES] = XP_OPTION_SIZE,
    };
    return (xp_option){.type = types[row->type],
                       .min = row->min,
                       .max = row->max,
                       .initial = row->initial && !row->choices ? row->initial : "",
                       .choices = row->choices};
}

const char *flag_form(const flag *row, char out[FLAG_FORM_MAX]) {
    static const char *const leads[FLAG_SIZES + 1] = {
        [FLAG_TIME] = "a number with its unit: ",
        [FLAG_TEXT] = "text that is not empty",
        [FLAG_TEXTS] = "text that is not empty, up to 64 times",
        [FLAG_SIZES] = "up to 64 different sizes, as 8,64k or the doubling range 0..4M, each ",
    };
    const xp_option option = option_of(row);
    const bool is_text = row->type == FLAG_TEXT || row->type == FLAG_TEXTS;
    char form[XP_FORM_MAX];
    snprintf(out, FLAG_FORM_MAX, "%s%s", leads[row->type] ? leads[row->type] : "",
             is_text ? "" : xp_option_form(&option, form));
    return out;
}

static bool parse_number(const flag *row, const char *text, uint64_t *out) {
    const xp_option option = option_of(row);
    uint64_t value = 0;
    if (!xp_option_parse(&option, text, &value)) return false;
    *out = value;
    return true;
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
