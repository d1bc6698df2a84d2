#include "bench/launch/gates.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/clock.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/error.h"

static int call(const gate_launcher *self, const gate_site *site, channel *out, xp_error *why) {
    xp_error cause;
    const int rc = gate_call(&site->address, site->pass.token, self->timeout_ns, out, &cause);
    return rc ? xp_error_set(why, rc, "xport at %s: %s", site->pass.place, cause.text) : 0;
}

static int start_behind(const gate_launcher *self, const gate_site *site, json_t *env,
                        agent_handle *out, xp_error *why) {
    int rc = call(self, site, &out->line, why);
    if (rc) return rc;
    json_t *request = json_pack("{ss sO?}", "type", "start", "env", env);
    rc = channel_send(&out->line, request, self->timeout_ns, why);
    json_decref(request);
    if (rc) channel_close(&out->line);
    return rc;
}

static int gates_start(const launcher *base, uint32_t rank, uint32_t ranks, json_t *env,
                       agent_handle *out, xp_error *why) {
    const gate_launcher *self = (const gate_launcher *)base;
    const uint32_t index = launcher_host_index(base, rank, ranks);
    const gate_site *site = index ? &self->sites[index - 1] : NULL;
    /* An agent whose peers are elsewhere listens on the address by which its host is named. */
    if (site && *site->host) {
        out->host = site->host;
    } else {
        out->host = *self->host ? self->host : NULL;
        out->address = self->here.address;
    }
    if (!site) return self->here.base.start(&self->here.base, rank, ranks, env, out, why);
    return start_behind(self, site, env, out, why);
}

/* The keeper hangs up once its agent is gone, and says so first if that went badly. */
static int await_end(channel *line, uint64_t deadline, xp_error *why) {
    int result = 0;
    for (uint64_t now = clock_now(); now < deadline; now = clock_now()) {
        json_t *message = NULL;
        const int rc = gate_await(line, deadline - now, &message, NULL);
        if (rc == -EPIPE) return result;
        if (rc) break;
        if (text_is(message, "type", "failed")) {
            result = xp_error_set(why, -ECHILD, "%s", get_text(message, "cause"));
        }
        json_decref(message);
    }
    return xp_error_set(why, -ETIMEDOUT, "the agent did not exit");
}

static int gates_stop(const launcher *base, agent_handle *handle, uint64_t grace_ns,
                      xp_error *why) {
    const launcher *here = &((const gate_launcher *)base)->here.base;
    if (handle->pid) return here->stop(here, handle, grace_ns, why);
    if (!grace_ns) shutdown(handle->line.out, SHUT_WR);
    /* An agent that its keeper has yet to end would overlap the next launch. */
    const int rc = await_end(&handle->line, MAX(clock_now() + grace_ns, handle->gone_by_ns), why);
    channel_close(&handle->line);
    return rc;
}

static void name_host(const xp_address *address, char out[XP_ADDRESS_MAX]) {
    getnameinfo(&address->any, xp_address_size(address), out, XP_ADDRESS_MAX, NULL, 0,
                NI_NUMERICHOST);
}

/* The two ends of a control connection are where data goes by default. */
static void note_ends(gate_launcher *self, gate_site *site, int fd) {
    xp_address near = {0};
    getsockname(fd, &near.any, &(socklen_t){sizeof near});
    if (xp_address_same_host(&near, &site->address)) return;
    name_host(&site->address, site->host);
    if (!*self->host) name_host(&near, self->host);
}

int gates_open(gate_launcher *self, gate_kind kind, const gate_pass *passes, size_t count,
               uint64_t timeout_ns, xp_error *why) {
    *self = (gate_launcher){
        .base = {.start = gates_start, .stop = gates_stop, .host_count = (uint32_t)count + 1},
        .here = launcher_local(NULL),
        .timeout_ns = channel_patience_ns(timeout_ns),
        .sites = must_calloc(count, sizeof *self->sites)};
    while (self->count < count) {
        gate_site *site = &self->sites[self->count];
        site->pass = passes[self->count];
        channel line;
        int rc = xp_address_parse(site->pass.place, &site->address, why);
        if (!rc) rc = call(self, site, &line, why);
        if (rc) return rc;
        note_ends(self, site, line.in);
        site->lifeline = kind == GATE_TASK ? line.in : -1;
        if (kind != GATE_TASK) channel_close(&line);
        self->count++;
    }
    return 0;
}

void gates_close(gate_launcher *self) {
    for (size_t i = 0; i < self->count; i++) {
        if (self->sites[i].lifeline >= 0) close(self->sites[i].lifeline);
    }
    free(self->sites);
    *self = (gate_launcher){0};
}
