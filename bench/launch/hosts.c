#include "bench/launch/hosts.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/must.h"
#include "bench/base/params.h"
#include "bench/launch/stderr_log.h"
#include "core/error.h"

#define DEFAULT_LAUNCHER "ssh -T -o BatchMode=yes {host}"
#define HOST_TEXT_MAX 255

/* sshd begins to refuse at 10 logins under way, and others may be logging in too. */
#define LOGINS_AT_ONCE 6

static int hosts_start(const launcher *base, uint32_t rank, uint32_t ranks, json_t *env,
                       agent_handle *out, xp_error *why) {
    const hosts_launcher *self = (const hosts_launcher *)base;
    const host_entry *host = &self->entries[launcher_host_index(base, rank, ranks)];
    out->host = host->name;
    out->address = host->address;
    int rc = stderr_log_open(&out->log, why);
    if (rc) return rc;
    json_t *words = remote_command_for(&self->how, host->name, self->agent, env);
    char **argv = must_calloc(json_array_size(words) + 1, sizeof *argv);
    for (size_t i = 0; i < json_array_size(words); i++) {
        argv[i] = (char *)json_string_value(json_array_get(words, i));
    }
    rc = process_start(argv, NULL, out, why);
    free(argv);
    json_decref(words);
    if (rc) stderr_log_close(&out->log);
    out->line.banner_left = CHANNEL_BANNER_MAX;
    return rc;
}

static int hosts_stop(const launcher *base, agent_handle *handle, uint64_t grace_ns,
                      xp_error *why) {
    const hosts_launcher *self = (const hosts_launcher *)base;
    char subject[XP_ERROR_MAX];
    const bool spoke = !handle->line.banner_left;
    snprintf(subject, sizeof subject, "%s: %s", spoke ? "the agent was lost" : "no agent started",
             basename(self->how.words[0]));
    int rc = process_end(handle, subject, grace_ns, why);
    if (!rc && !spoke) rc = xp_error_set(why, -ECHILD, "%s ended without an error", subject);
    if (rc) {
        stderr_log_explain(&handle->log, why);
    } else {
        stderr_log_relay(&handle->log, handle->host, self->relayed);
    }
    stderr_log_close(&handle->log);
    return rc;
}

static bool is_name(const char *text) {
    for (const char *at = text; *at; at++) {
        if (!isgraph((unsigned char)*at)) return false;
    }
    return *text && strlen(text) <= HOST_TEXT_MAX;
}

static int add_host(hosts_launcher *self, char *item, xp_error *why) {
    const char *name = strsep(&item, "=");
    if (!is_name(name) || (item && !is_name(item))) {
        return xp_error_set(why, -EINVAL,
                            "--hosts takes HOST[=DATA_ADDRESS],... in plain ASCII without blanks; "
                            "entry %u is not that",
                            self->base.host_count + 1);
    }
    if (self->base.host_count == RANKS_MAX) {
        return xp_error_set(why, -EINVAL, "--hosts takes at most %d hosts", RANKS_MAX);
    }
    for (uint32_t i = 0; i < self->base.host_count; i++) {
        if (strcmp(self->entries[i].name, name) != 0) continue;
        return xp_error_set(why, -EINVAL, "host '%s' is given twice; --ranks puts several on one",
                            name);
    }
    self->entries[self->base.host_count++] = (host_entry){name, item};
    return remote_command_check_host(&self->how, name, why);
}

static int choose_agent(hosts_launcher *self, const char *path, xp_error *why) {
    if (!path) return process_own_path(self->agent, why);
    if (*path != '-' && snprintf(self->agent, PATH_MAX, "%s", path) < PATH_MAX) return 0;
    return xp_error_set(why, -EINVAL, "--agent takes the path of xport on the hosts");
}

int hosts_open(hosts_launcher *out, const char *list, const char *words, const char *agent,
               xp_error *why) {
    *out = (hosts_launcher){
        .base = {.start = hosts_start, .stop = hosts_stop, .starts_at_once = LOGINS_AT_ONCE},
        .list = must(strdup(list)),
        .entries = must_calloc(RANKS_MAX, sizeof *out->entries),
        .relayed = json_object(),
    };
    int rc = remote_command_parse(&out->how, words ? words : DEFAULT_LAUNCHER, why);
    for (char *rest = out->list; rest && !rc;) rc = add_host(out, strsep(&rest, ","), why);
    return rc ? rc : choose_agent(out, agent, why);
}

void hosts_close(hosts_launcher *self) {
    remote_command_free(&self->how);
    json_decref(self->relayed);
    free(self->entries);
    free(self->list);
}
