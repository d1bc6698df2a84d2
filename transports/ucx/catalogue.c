#include "transports/ucx/catalogue.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <ucs/config/types.h>
#include <ucs/datastruct/list.h>
#include <uct/api/uct.h>

#include "core/units.h"
#include "transports/ucx/config.h"
#include "transports/ucx/host.h"
#include "transports/ucx/text.h"

/* From ucs/config/parser.h. Newer versions have added `filter`; older ones ignore it. */
extern ucs_list_link_t ucs_config_global_list;
void ucs_config_parser_print_all_opts(FILE *stream, const char *prefix,
                                      ucs_config_print_flags_t flags, ucs_list_link_t *tables,
                                      const char *filter);

typedef struct search {
    const char *wanted;
    ucx_layer layer;   /* of the section being read */
    ucx_syntax syntax; /* of the setting being read */
    const char *nearest;
    size_t distance;
} search;

static void print_all(void *flags, FILE *stream) {
    /* A transport's table exists only once its module is loaded. */
    uct_component_h *components = NULL;
    unsigned count = 0;
    if (uct_query_components(&components, &count) == UCS_OK) uct_release_component_list(components);
    ucs_config_parser_print_all_opts(stream, "UCX_", *(const ucs_config_print_flags_t *)flags,
                                     &ucs_config_global_list, NULL);
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void read_title(search *state, const char *line) {
    const char *last = strrchr(line, ' ');
    if (last == NULL || strcmp(last, " configuration") != 0) return;
    if (starts_with(line, "# UCP context"))
        state->layer = UCX_LAYER_UCP;
    else if (starts_with(line, "# UCS global configuration"))
        state->layer = UCX_LAYER_PROCESS;
    else if (starts_with(line, "# UCS global (") || starts_with(line, "# UCM "))
        state->layer = UCX_LAYER_LOADER;
    else if (strstr(line, " transport c") || strstr(line, " domain c") ||
             strstr(line, " manager c"))
        state->layer = UCX_LAYER_TRANSPORT;
}

static void consider(search *state, const char *variable) {
    if (!starts_with(variable, "UCX_")) return;
    const size_t distance = xp_edit_distance(state->wanted, variable);
    if (distance >= state->distance) return;
    state->distance = distance;
    state->nearest = variable;
}

/* A setting is "UCX_NAME=value", after a comment that lists the more general names that set it. */
static void read_line(search *state, char *line) {
    if (starts_with(line, "UCX_")) {
        line[strcspn(line, "=")] = '\0';
        consider(state, line);
    } else if (starts_with(line, "# syntax:")) {
        state->syntax = ucx_syntax_of(line);
    } else if (starts_with(line, "# inherits:")) {
        UCX_EACH_TOKEN(word, line, " ,") consider(state, word);
    } else {
        read_title(state, line);
    }
}

const char *ucx_key_of(const char *variable, char *out, size_t cap) {
    (void)snprintf(out, cap, "%s", variable + strlen("UCX_"));
    for (char *letter = out; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return out;
}

int ucx_catalogue_find(const char *variable, const char *own_key, ucx_syntax *syntax,
                       xp_error *why) {
    ucs_config_print_flags_t flags = UCS_CONFIG_PRINT_CONFIG | UCS_CONFIG_PRINT_HEADER |
                                     UCS_CONFIG_PRINT_DOC | UCS_CONFIG_PRINT_HIDDEN;
    char *text = ucx_text_of(print_all, &flags);
    if (text == NULL) return xp_error_errno(why, "cannot list UCX's settings");
    search state = {.wanted = variable, .nearest = "UCX_TLS", .distance = SIZE_MAX};
    UCX_EACH_TOKEN(line, text, "\n") {
        read_line(&state, line);
        if (state.distance == 0) break;
    }
    *syntax = state.syntax;
    int result = (int)state.layer;
    if (state.distance != 0) {
        char key[UCX_VARIABLE_MAX];
        char nearest[UCX_VARIABLE_MAX];
        ucx_key_of(variable, key, sizeof key);
        ucx_key_of(state.nearest, nearest, sizeof nearest);
        result = xp_error_set(
            why, -EINVAL,
            "unknown key '%s' for ucx: did you mean '%s'? (ucx_info -f lists UCX's settings)", key,
            xp_edit_distance(key, own_key) <= state.distance ? own_key : nearest);
    }
    free(text);
    return result;
}

int ucx_catalogue_check_environment(xp_error *why) {
    ucs_config_print_flags_t flags = 0;
    (void)ucx_log_take();
    free(ucx_text_of(print_all, &flags));
    const char *complaint = ucx_log_take();
    if (complaint[0] == '\0') return 0;
    return xp_error_set(why, -EINVAL, "bad UCX setting: %s", complaint);
}
