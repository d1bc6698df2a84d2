#include "transports/ucx/value.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *described;
    const char *accepted;
} syntaxes[] = {
    [UCX_SYNTAX_SIZE] = {"memory units", "a size such as 16k, inf or auto"},
    [UCX_SYNTAX_UINT] = {"unsigned integer", "a whole number from 0 to 4294967295"},
    [UCX_SYNTAX_ULONG] = {"unsigned long", "a whole number from 0 up, inf or auto"},
    [UCX_SYNTAX_TIME] = {"time value", "a time such as 20ms"},
    [UCX_SYNTAX_SWITCH] = {"<y|n>", "on or off"},
};

ucx_syntax ucx_syntax_of(const char *description) {
    for (ucx_syntax syntax = UCX_SYNTAX_SIZE; syntax <= UCX_SYNTAX_SWITCH; syntax++)
        if (strstr(description, syntaxes[syntax].described) != NULL) return syntax;
    return UCX_SYNTAX_OTHER;
}

static const char *spell(const char *value, ucx_syntax syntax, char out[XP_UNIT_TEXT_MAX]) {
    bool on = false;
    if (syntax == UCX_SYNTAX_SWITCH) return !xp_parse_switch(value, &on) ? NULL : on ? "y" : "n";
    const bool one_number = strchr("-0123456789", value[0]) != NULL && !strpbrk(value, ",:");
    if (syntax == UCX_SYNTAX_OTHER || !one_number) return value;
    if (syntax == UCX_SYNTAX_TIME) return value[0] != '-' ? value : NULL;
    uint64_t number = 0;
    if (syntax != UCX_SYNTAX_SIZE) {
        const uint64_t max = syntax == UCX_SYNTAX_UINT ? UINT32_MAX : INT64_MAX;
        return xp_parse_count(value, &number) && number <= max ? value : NULL;
    }
    return xp_parse_size(value, &number) && number <= INT64_MAX ? xp_format_size(number, out)
                                                                : NULL;
}

const char *ucx_value_spell(const xp_foreign_setting *setting, ucx_syntax syntax,
                            char spelling[XP_UNIT_TEXT_MAX], xp_error *why) {
    const char *value = spell(setting->value, syntax, spelling);
    if (value == NULL)
        xp_error_set(why, -EINVAL, "bad UCX setting %s=%s: it takes %s", setting->key,
                     setting->value, syntaxes[syntax].accepted);
    return value;
}
