/* Specs: BACKEND[:key=value,...]. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/option_value.h"

#define COMMON(field) offsetof(xp_common_settings, field)

static const xp_option common_options[] = {
    {"eager_max", XP_OPTION_SIZE, COMMON(eager_max), 0, 1U << 20, "8k",
     "The largest message that is lent to the handler; a larger one is offered", NULL},
    {"pack", XP_OPTION_SIZE, COMMON(pack), 64, 4U << 20, "auto",
     "The most bytes that XP_MORE packs into one unit; never less than eager_max", NULL},
    {"credits", XP_OPTION_COUNT, COMMON(credits), 1, 16384, "auto",
     "Units that a peer may send before the application has taken them; tcp needs none. auto: 256; "
     "for verbs 128, or 32 with srq=0",
     NULL},
    {"offers", XP_OPTION_COUNT, COMMON(offers), 1, 1024, "auto",
     "Large messages in flight to one peer. auto: 64; for verbs with srq=0, 8", NULL},
    {"timeout", XP_OPTION_TIME, COMMON(timeout), 10000000, UINT64_C(604800000000000), "60s",
     "How long to wait for a connection, or for a silent peer that owes us progress", NULL},
    {0},
};

/* A spec draws on two tables: the common one and its backend's. */
typedef struct table {
    const xp_option *options;
    size_t base; /* of its settings struct, in xp_spec */
} table;

enum { TABLES = 2 };

static table table_of(const xp_backend *backend, size_t index) {
    return index ? (table){backend->options, offsetof(xp_spec, own)}
                 : (table){common_options, offsetof(xp_spec, common)};
}

static int assign(xp_spec *spec, table from, const xp_option *option, const char *text,
                  xp_error *why) {
    char form[XP_FORM_MAX];
    uint64_t value = 0;
    if (!xp_option_parse(option, text, &value)) {
        return xp_error_set(why, -EINVAL, "%s=%.64s: expected %s", option->name, text,
                            xp_option_form(option, form));
    }
    memcpy((char *)spec + from.base + option->offset, &value, sizeof value);
    return 0;
}

/* The option whose name is nearest to `key`. */
static const xp_option *nearest(const xp_backend *backend, const char *key, table *from) {
    const xp_option *best = common_options;
    *from = table_of(backend, 0);
    for (size_t i = 0; i < TABLES; i++) {
        const table each = table_of(backend, i);
        for (const xp_option *option = each.options; option->name; option++) {
            if (xp_edit_distance(key, option->name) >= xp_edit_distance(key, best->name)) continue;
            best = option;
            *from = each;
        }
    }
    return best;
}

static int apply(xp_spec *spec, const xp_foreign_setting *setting, xp_error *why) {
    table from;
    const xp_option *const option = nearest(spec->backend, setting->key, &from);
    if (strcasecmp(option->name, setting->key) == 0) {
        return assign(spec, from, option, setting->value, why);
    }
    if (!spec->backend->foreign_help && strcasestr(setting->key, "dev")) {
        return xp_error_set(
            why, -EINVAL, "%s has no option '%.64s': the device is the one that holds the address",
            spec->backend->name, setting->key);
    }
    if (!spec->backend->foreign_help) {
        return xp_error_set(why, -EINVAL, "%s has no option '%.64s'; the nearest is '%s'",
                            spec->backend->name, setting->key, option->name);
    }
    if (!*setting->value) return xp_error_set(why, -EINVAL, "%.64s= needs a value", setting->key);
    spec->foreign[spec->foreign_count++] =
        (xp_foreign_setting){setting->key, setting->value, option->name};
    return 0;
}

static char *trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (size_t len = strlen(text); len && isspace((unsigned char)text[len - 1]);) {
        text[--len] = '\0';
    }
    return text;
}

/* Cuts the first key=value off `*rest`. A value runs up to the comma before the next key. */
static bool cut_setting(char **rest, xp_foreign_setting *out) {
    char *const key = *rest;
    char *const equals = key + strcspn(key, ",=");
    if (*equals != '=' || equals == key) return false;
    char *end = strchr(equals, ',');
    while (end && end[1 + strcspn(end + 1, ",=")] != '=') end = strchr(end + 1, ',');
    *equals = '\0';
    if (end) *end = '\0';
    *rest = end ? end + 1 : NULL;
    *out = (xp_foreign_setting){.key = trim(key), .value = trim(equals + 1)};
    return true;
}

static int apply_all(xp_spec *spec, char *rest, xp_error *why) {
    xp_foreign_setting given[XP_FOREIGN_MAX] = {0};
    for (size_t count = 0; rest; count++) {
        if (count == XP_FOREIGN_MAX) {
            return xp_error_set(why, -EINVAL, "a spec takes at most %d keys", XP_FOREIGN_MAX);
        }
        if (!cut_setting(&rest, &given[count])) {
            return xp_error_set(why, -EINVAL, "'%.64s' in the spec is not key=value", rest);
        }
        for (size_t i = 0; i < count; i++) {
            if (strcasecmp(given[i].key, given[count].key) != 0) continue;
            return xp_error_set(why, -EINVAL, "'%.64s' is given twice in the spec", given[i].key);
        }
        if (apply(spec, &given[count], why)) return -EINVAL;
    }
    return 0;
}

static const xp_backend *find_backend(const char *name, xp_error *why) {
    char names[XP_FORM_MAX] = "";
    for (const xp_backend *const *backend = xp_backends; *backend; backend++) {
        if (strcasecmp((*backend)->name, name) == 0) return *backend;
        const size_t len = strlen(names);
        snprintf(names + len, sizeof names - len, "%s%s", len ? ", " : "", (*backend)->name);
    }
    xp_error_set(why, -EINVAL,
                 "no backend '%.64s': a spec is BACKEND[:key=value,...] with one of %s", name,
                 names);
    return NULL;
}

int xp_spec_parse(const char *text, xp_spec *out, xp_error *why) {
    memset(out, 0, sizeof *out);
    if (snprintf(out->text, sizeof out->text, "%s", text) >= (int)sizeof out->text) {
        return xp_error_set(why, -EINVAL, "a spec takes at most %d bytes", XP_SPEC_MAX - 1);
    }
    char *rest = out->text;
    out->backend = find_backend(trim(strsep(&rest, ":")), why);
    if (!out->backend) return -EINVAL;
    for (size_t i = 0; i < TABLES; i++) {
        const table each = table_of(out->backend, i);
        for (const xp_option *option = each.options; option->name; option++) {
            if (assign(out, each, option, option->initial, why)) return -EINVAL;
        }
    }
    if (apply_all(out, rest, why)) return -EINVAL;
    return out->backend->check ? out->backend->check(out, why) : 0;
}

void xp_spec_visit(const xp_spec *spec, xp_setting_visitor *visit, void *arg) {
    for (size_t i = 0; i < TABLES; i++) {
        const table each = table_of(spec->backend, i);
        for (const xp_option *option = each.options; option->name; option++) {
            char text[XP_UNIT_TEXT_MAX];
            uint64_t value = 0;
            memcpy(&value, (const char *)spec + each.base + option->offset, sizeof value);
            visit(arg, option->name, xp_option_format(option, value, text));
        }
    }
}

const char *xp_backend_name(size_t index) {
    const xp_backend *const *backend = xp_backends;
    for (; *backend && index; index--) backend++;
    return *backend ? (*backend)->name : NULL;
}

int xp_check_spec(const char *spec, xp_error *why) {
    xp_spec parsed;
    return xp_spec_parse(spec ? spec : "", &parsed, why);
}

int xp_options(const char *backend, xp_option_visitor *visit, void *arg, xp_error *why) {
    const xp_backend *const found = backend ? find_backend(backend, why) : NULL;
    if (backend && !found) return -EINVAL;
    for (const xp_option *option = found ? found->options : common_options; option->name;
         option++) {
        char form[XP_FORM_MAX];
        visit(arg, &(xp_option_info){option->name, xp_option_form(option, form), option->initial,
                                     option->help});
    }
    if (found && found->foreign_help) {
        visit(arg, &(xp_option_info){"(any other key)", "text", "", found->foreign_help});
    }
    return 0;
}
