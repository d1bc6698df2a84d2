/* One option's value, to and from text. */
#ifndef XPORT_CORE_OPTION_VALUE_H
#define XPORT_CORE_OPTION_VALUE_H

#include "core/options.h"
#include "core/units.h"

#define XP_FORM_MAX 128

bool xp_option_parse(const xp_option *option, const char *text, uint64_t *out);
const char *xp_option_format(const xp_option *option, uint64_t value, char out[XP_UNIT_TEXT_MAX]);

/* The accepted values, in words. */
const char *xp_option_form(const xp_option *option, char out[XP_FORM_MAX]);

#endif
