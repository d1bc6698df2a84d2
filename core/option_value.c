#include "core/option_value.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool takes_auto(const xp_option *option) {
    return strcmp(option->initial, "auto") == 0;
}

static bool parse_choice(const char *const *choices, const char *text, uint64_t *out) {
    for (*out = 0; choices[*out]; ++*out) {
        if (strcasecmp(choices[*out], text) == 0) return true;
    }
    return false;
}

bool xp_option_parse(const xp_option *option, const char *text, uint64_t *out) {
    bool on = false;
    *out = XP_AUTO;
    if (takes_auto(option) && strcasecmp(text, "auto") == 0) return true;
    switch (option->type) {
        case XP_OPTION_CHOICE:
            return parse_choice(option->choices, text, out);
        case XP_OPTION_SWITCH:
            if (!xp_parse_switch(text, &on)) return false;
            *out = on;
            return true;
        case XP_OPTION_TIME:
            if (!xp_parse_time(text, out)) return false;
            break;
        default: /* people write counts as "4k" too */
            if (!xp_parse_size(text, out)) return false;
    }
    return *out >= option->min && *out <= option->max;
}

const char *xp_option_format(const xp_option *option, uint64_t value, char out[XP_UNIT_TEXT_MAX]) {
    if (value == XP_AUTO) return "auto";
    switch (option->type) {
        case XP_OPTION_CHOICE:
            return option->choices[value];
        case XP_OPTION_SWITCH:
            return value ? "on" : "off";
        case XP_OPTION_TIME:
            return xp_format_time(value, out);
        case XP_OPTION_SIZE:
            return xp_format_size(value, out);
        default:
            snprintf(out, XP_UNIT_TEXT_MAX, "%" PRIu64, value);
            return out;
    }
}

static void append(char out[XP_FORM_MAX], const char *joint, const char *word) {
    const size_t len = strlen(out);
    snprintf(out + len, XP_FORM_MAX - len, "%s%s", len ? joint : "", word);
}

const char *xp_option_form(const xp_option *option, char out[XP_FORM_MAX]) {
    static const char *const nouns[] = {[XP_OPTION_COUNT] = "a count",
                                        [XP_OPTION_SIZE] = "a size",
                                        [XP_OPTION_TIME] = "a time",
                                        [XP_OPTION_SWITCH] = "on or off"};
    char text[XP_UNIT_TEXT_MAX];
    *out = '\0';
    if (option->type == XP_OPTION_CHOICE) {
        for (const char *const *choice = option->choices; *choice; choice++) {
            append(out, " or ", *choice);
        }
    } else {
        append(out, "", nouns[option->type]);
    }
    if (option->max) {
        append(out, " from ", xp_option_format(option, option->min, text));
        append(out, " to ", xp_option_format(option, option->max, text));
    }
    if (takes_auto(option)) append(out, ", or ", "auto");
    return out;
}
