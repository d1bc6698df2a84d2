/* UCX reads "-1" or an overflowing number as a huge one, and knows neither "4KiB" nor "true". So a
 * spec's value for one of its settings is read as xport's own are, and handed on in UCX's words. */
#ifndef XPORT_TRANSPORTS_UCX_VALUE_H
#define XPORT_TRANSPORTS_UCX_VALUE_H

#include "core/error.h"
#include "core/options.h"
#include "core/units.h"

typedef enum ucx_syntax {
    UCX_SYNTAX_OTHER, /* left to UCX */
    UCX_SYNTAX_SIZE,
    UCX_SYNTAX_UINT,
    UCX_SYNTAX_ULONG,
    UCX_SYNTAX_TIME,
    UCX_SYNTAX_SWITCH,
} ucx_syntax;

/* From the "# syntax:" line of `ucx_info -f`. */
ucx_syntax ucx_syntax_of(const char *description);

/* Returns the setting's value or `spelling`; NULL, with -EINVAL in `why`, for nonsense. */
const char *ucx_value_spell(const xp_foreign_setting *setting, ucx_syntax syntax,
                            char spelling[XP_UNIT_TEXT_MAX], xp_error *why);

#endif
