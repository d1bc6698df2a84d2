/* The UCX settings in a spec: checking them, and getting them to the layer that reads each. */
#ifndef XPORT_TRANSPORTS_UCX_CONFIG_H
#define XPORT_TRANSPORTS_UCX_CONFIG_H

#include <ucp/api/ucp.h>

#include "core/options.h"
#include "core/units.h"

#define UCX_VARIABLE_MAX 96
#define UCX_VALUE_MAX 1024
#define UCX_SUPPLIED_MAX 6

typedef struct ucx_setting {
    char variable[UCX_VARIABLE_MAX]; /* "UCX_RNDV_THRESH" */
    const char *value;               /* in the spec */
    bool of_transport;               /* read below UCP, by a transport or memory domain */
    char *hidden;                    /* the environment's own value, while this one stands there */
    char spelling[XP_UNIT_TEXT_MAX]; /* `value` may point here */
} ucx_setting;

typedef struct ucx_config {
    ucx_setting given[XP_FOREIGN_MAX + UCX_SUPPLIED_MAX];
    size_t count;
} ucx_config;

/* -EINVAL for a key that this UCX does not have, or a value that it cannot read. */
int ucx_config_parse(ucx_config *config, const xp_spec *spec, xp_error *why);

/* Adds a transport's setting as if the spec had it, unless the user has set it. There is room for
 * UCX_SUPPLIED_MAX. */
void ucx_config_supply(ucx_config *config, const char *name, const char *value);

/* UCP's configuration with the spec applied, for the caller to release. */
int ucx_config_read(const ucx_config *config, ucp_config_t **out, xp_error *why);

/* Brackets the creation of a context and its worker, when transports read their settings. */
void ucx_config_enter(ucx_config *config);
void ucx_config_leave(ucx_config *config);

/* Whether the spec or the environment sets `name`, which has no "UCX_". */
bool ucx_config_is_set(const ucx_config *config, const char *name);

/* The same for any variable that holds `name`, so under any transport's prefix. */
bool ucx_config_mentions(const ucx_config *config, const char *name);

/* Sets `layer` + `name` ("TCP_", "AF_PRIO") unless the user has. */
void ucx_config_prefer(const ucx_config *config, ucp_config_t *ucp, const char *layer,
                       const char *name, const char *value);

/* The value of one of UCP's own settings; "" if there is no such setting. */
const char *ucx_config_get(ucp_config_t *ucp, const char *name, char out[UCX_VALUE_MAX]);

/* Visits the spec's settings, the weightiest of UCP's, and those in the environment. */
void ucx_config_visit(const ucx_config *config, ucp_config_t *ucp, xp_setting_visitor *visit,
                      void *arg);

#endif
