#include "transports/ucx/config.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <strings.h>
#include <unistd.h>

#include "transports/ucx/catalogue.h"
#include "transports/ucx/host.h"
#include "transports/ucx/text.h"

#define PREFIX "UCX_"
#define PREFIX_LEN (sizeof PREFIX - 1)

/* A spec may come from another host, so it cannot load code, run a program or write a file. */
static const char *const environment_only[] = {
    "UCX_POSIX_DIR",         "UCX_POSIX_USE_PROC_LINK", "UCX_MODULE",        "UCX_PLUGIN_PATH",
    "UCX_GDB_COMMAND",       "UCX_ERROR_MAIL",          "UCX_HANDLE_ERRORS", "UCX_DEBUG_SIGNO",
    "UCX_LOG_LEVEL_TRIGGER", "UCX_PROTO_INFO_DIR",
};

static const char *const always_reported[] = {
    "UCX_TLS",          "UCX_NET_DEVICES",    "UCX_RNDV_THRESH",  "UCX_RNDV_SCHEME",
    "UCX_ZCOPY_THRESH", "UCX_MAX_RNDV_RAILS", "UCX_PROTO_ENABLE",
};

static pthread_mutex_t environment_lock = PTHREAD_MUTEX_INITIALIZER;

static void print_config(void *ucp, FILE *stream) {
    ucp_config_print(ucp, stream, "", UCS_CONFIG_PRINT_CONFIG);
}

const char *ucx_config_get(ucp_config_t *ucp, const char *name, char out[UCX_VALUE_MAX]) {
    const size_t len = strlen(name);
    char *text = ucx_text_of(print_config, ucp);
    out[0] = '\0';
    if (text == NULL) return out;
    UCX_EACH_TOKEN(line, text, "\n") {
        if (strncmp(line, PREFIX, PREFIX_LEN) == 0 && strncmp(line + PREFIX_LEN, name, len) == 0 &&
            line[PREFIX_LEN + len] == '=')
            (void)snprintf(out, UCX_VALUE_MAX, "%s", line + PREFIX_LEN + len + 1);
    }
    free(text);
    return out;
}

static const ucx_setting *find(const ucx_config *config, const char *variable) {
    for (size_t i = 0; i < config->count; i++)
        if (strcmp(config->given[i].variable, variable) == 0) return &config->given[i];
    return NULL;
}

static bool is_environment_only(const char *variable) {
    for (size_t i = 0; i < sizeof environment_only / sizeof *environment_only; i++)
        if (strncmp(variable, environment_only[i], strlen(environment_only[i])) == 0) return true;
    return false;
}

static void name_variable(const char *key, char out[UCX_VARIABLE_MAX]) {
    if (strncasecmp(key, PREFIX, PREFIX_LEN) == 0) key += PREFIX_LEN;
    (void)snprintf(out, UCX_VARIABLE_MAX, PREFIX "%s", key);
    for (char *letter = out; *letter != '\0'; letter++)
        *letter = (char)toupper((unsigned char)*letter);
}

static int add(ucx_config *config, const xp_foreign_setting *foreign, xp_error *why) {
    ucx_setting *setting = &config->given[config->count];
    name_variable(foreign->key, setting->variable);
    if (find(config, setting->variable) != NULL)
        return xp_error_set(why, -EINVAL, "'%s' is given twice", foreign->key);
    /* The catalogue takes milliseconds to read, which the usual spec is spared. */
    ucx_syntax syntax = UCX_SYNTAX_OTHER;
    const int layer = strcmp(setting->variable, "UCX_TLS") == 0
                          ? UCX_LAYER_UCP
                          : ucx_catalogue_find(setting->variable, foreign->nearest, &syntax, why);
    if (layer < 0) return layer;
    if (layer == UCX_LAYER_LOADER || is_environment_only(setting->variable))
        return xp_error_set(why, -EINVAL,
                            "'%s' acts on the whole process, so a spec cannot hold it: set %s in "
                            "the environment",
                            foreign->key, setting->variable);
    setting->value = ucx_value_spell(foreign, syntax, setting->spelling, why);
    if (setting->value == NULL) return -EINVAL;
    setting->of_transport = layer == UCX_LAYER_TRANSPORT;
    config->count++;
    return 0;
}

static int check_transport_values(ucx_config *config, xp_error *why) {
    bool any = false;
    for (size_t i = 0; i < config->count; i++) any |= config->given[i].of_transport;
    if (!any) return 0;
    ucx_config_enter(config);
    const int result = ucx_catalogue_check_environment(why);
    ucx_config_leave(config);
    return result;
}

int ucx_config_parse(ucx_config *config, const xp_spec *spec, xp_error *why) {
    int result = 0;
    for (size_t i = 0; i < spec->foreign_count && result == 0; i++)
        result = add(config, &spec->foreign[i], why);
    return result != 0 ? result : check_transport_values(config, why);
}

bool ucx_config_mentions(const ucx_config *config, const char *name) {
    for (size_t i = 0; i < config->count; i++)
        if (strstr(config->given[i].variable, name) != NULL) return true;
    for (char **entry = environ; *entry != NULL; entry++)
        if (strncmp(*entry, PREFIX, PREFIX_LEN) == 0 && strstr(*entry, name) != NULL) return true;
    return false;
}

void ucx_config_supply(ucx_config *config, const char *name, const char *value) {
    if (ucx_config_is_set(config, name)) return;
    ucx_setting *setting = &config->given[config->count++];
    *setting = (ucx_setting){.value = value, .of_transport = true};
    name_variable(name, setting->variable);
}

int ucx_config_read(const ucx_config *config, ucp_config_t **out, xp_error *why) {
    (void)ucx_log_take();
    const ucs_status_t status = ucp_config_read(NULL, NULL, out);
    if (status != UCS_OK) return ucx_error(why, status, "cannot read the UCX_* environment");
    for (size_t i = 0; i < config->count; i++) {
        const ucx_setting *setting = &config->given[i];
        if (setting->of_transport ||
            ucp_config_modify(*out, setting->variable + PREFIX_LEN, setting->value) == UCS_OK)
            continue;
        ucp_config_release(*out);
        *out = NULL;
        char key[UCX_VARIABLE_MAX];
        return xp_error_set(why, -EINVAL, "bad UCX setting %s=%s: %s",
                            ucx_key_of(setting->variable, key, sizeof key), setting->value,
                            ucx_log_take());
    }
    return 0;
}

/* UCX 1.13's ucp_config_modify() accepts a name such as TCP_TX_SEG_SIZE and then never applies it.
 * The environment reaches every transport, with UCX's own rules of inheritance. */
void ucx_config_enter(ucx_config *config) {
    pthread_mutex_lock(&environment_lock);
    for (size_t i = 0; i < config->count; i++) {
        ucx_setting *setting = &config->given[i];
        if (!setting->of_transport) continue;
        const char *before = getenv(setting->variable);
        setting->hidden = before != NULL ? strdup(before) : NULL;
        setenv(setting->variable, setting->value, 1);
    }
}

void ucx_config_leave(ucx_config *config) {
    for (size_t i = 0; i < config->count; i++) {
        ucx_setting *setting = &config->given[i];
        if (!setting->of_transport) continue;
        if (setting->hidden != NULL)
            setenv(setting->variable, setting->hidden, 1);
        else
            unsetenv(setting->variable);
        free(setting->hidden);
        setting->hidden = NULL;
    }
    pthread_mutex_unlock(&environment_lock);
}

bool ucx_config_is_set(const ucx_config *config, const char *name) {
    char variable[UCX_VARIABLE_MAX];
    name_variable(name, variable);
    return find(config, variable) != NULL || getenv(variable) != NULL;
}

void ucx_config_prefer(const ucx_config *config, ucp_config_t *ucp, const char *layer,
                       const char *name, const char *value) {
    char full[UCX_VARIABLE_MAX];
    (void)snprintf(full, sizeof full, "%s%s", layer, name);
    if (ucx_config_is_set(config, full)) return;
    /* Which of the two spellings reaches a transport depends on the version. */
    (void)ucp_config_modify(ucp, full, value);
    (void)ucp_config_modify(ucp, name, value);
    (void)ucx_log_take();
}

/* UCP's reading of a value where it has one, else `given`. */
static void report(ucp_config_t *ucp, const char *variable, const char *given,
                   xp_setting_visitor *visit, void *arg) {
    char key[UCX_VARIABLE_MAX];
    char value[UCX_VALUE_MAX];
    ucx_config_get(ucp, variable + PREFIX_LEN, value);
    visit(arg, ucx_key_of(variable, key, sizeof key), value[0] != '\0' ? value : given);
}

static bool is_always_reported(const char *variable) {
    for (size_t i = 0; i < sizeof always_reported / sizeof *always_reported; i++)
        if (strcmp(variable, always_reported[i]) == 0) return true;
    return false;
}

void ucx_config_visit(const ucx_config *config, ucp_config_t *ucp, xp_setting_visitor *visit,
                      void *arg) {
    for (size_t i = 0; i < config->count; i++)
        report(ucp, config->given[i].variable, config->given[i].value, visit, arg);
    for (size_t i = 0; i < sizeof always_reported / sizeof *always_reported; i++)
        if (find(config, always_reported[i]) == NULL)
            report(ucp, always_reported[i], "", visit, arg);
    for (char **entry = environ; *entry != NULL; entry++) {
        const char *equals = strchr(*entry, '=');
        if (strncmp(*entry, PREFIX, PREFIX_LEN) != 0 || equals == NULL) continue;
        char variable[UCX_VARIABLE_MAX];
        (void)snprintf(variable, sizeof variable, "%.*s", (int)(equals - *entry), *entry);
        if (find(config, variable) == NULL && !is_always_reported(variable))
            report(ucp, variable, equals + 1, visit, arg);
    }
}
