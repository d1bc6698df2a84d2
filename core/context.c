/* A context, its listener and its registrations. */
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/internal.h"
#include "core/plugin.h"

#define PACK_DEFAULT 8192U
#define CREDITS_DEFAULT 256U
#define OFFERS_DEFAULT 64U
#define CLOSE_WAIT (10 * XP_SECOND) /* backends release sooner; this only bounds a broken one */

static const xp_upcalls upcalls = {.incoming = xp_conn_arrive,
                                   .ready = xp_handshake_start,
                                   .deliver = xp_receive_unit,
                                   .fail = xp_conn_end,
                                   .watch = xp_loop_watch};

static int load(const xp_backend *backend, const xp_transport **out, xp_error *why) {
    const void *found = backend->linked;
    const int rc =
        found ? 0 : xp_plugin_find(backend->name, backend->needs, XP_PLUGIN_SYMBOL, &found, why);
    if (rc) return rc;
    *out = found;
    if (strcmp((*out)->abi, XP_PLUGIN_ABI) == 0) return 0;
    return xp_error_set(why, -ELIBBAD, "the %s plugin is for xport %s, and this is %s",
                        backend->name, (*out)->abi, XP_PLUGIN_ABI);
}

static void destroy(xp_ctx *ctx) {
    xp_census_close(ctx->census);
    xp_loop_close(ctx);
    xp_ops_free_spares(ctx);
    free(ctx);
}

static int start(xp_ctx *ctx) {
    const xp_common_settings *const common = &ctx->spec.common;
    const uint64_t pack = common->pack == XP_AUTO ? PACK_DEFAULT : common->pack;
    ctx->unit_max = (uint32_t)(pack > common->eager_max ? pack : common->eager_max);
    ctx->window = common->credits == XP_AUTO ? CREDITS_DEFAULT : (uint32_t)common->credits;
    ctx->offers_max = common->offers == XP_AUTO ? OFFERS_DEFAULT : (uint32_t)common->offers;
    const int rc = ctx->transport->open(ctx);
    if (rc) ctx->transport->close(ctx);
    return rc;
}

int xp_open(const char *spec, xp_ctx **out, xp_error *why) {
    const xp_transport *transport = NULL;
    xp_spec parsed;
    *out = NULL;
    if (!spec) {
        spec = secure_getenv("XPORT");
        if (!spec || !*spec) spec = "tcp";
    }
    int rc = xp_spec_parse(spec, &parsed, why);
    if (rc == 0) rc = load(parsed.backend, &transport, why);
    if (rc) return rc;
    xp_ctx *const ctx = calloc(1, transport->ctx_size);
    if (!ctx) return xp_error_errno(why, "cannot allocate a context");
    ctx->core = &upcalls;
    ctx->transport = transport;
    xp_list_init(&ctx->woken);
    xp_list_init(&ctx->conns);
    xp_list_init(&ctx->mrs);
    xp_list_init(&ctx->spare_units);
    xp_spec_parse(spec, &ctx->spec, NULL); /* a parsed spec points into itself */
    rc = xp_loop_open(ctx);
    if (rc == 0) rc = xp_census_open(ctx);
    if (rc == 0) rc = start(ctx);
    if (rc == 0) {
        *out = ctx;
        return 0;
    }
    if (why) *why = ctx->error;
    destroy(ctx);
    return rc;
}

static void ignore(void *arg, const xp_event *event) {
    (void)arg;
    (void)event;
}

void xp_close(xp_ctx *ctx) {
    if (!ctx) return;
    ctx->closing = true;
    XP_LIST_EACH(node, &ctx->conns) xp_disconnect(XP_CONTAINER(node, xp_conn, node), XP_ABORT);
    const uint64_t deadline = xp_clock_ns(CLOCK_MONOTONIC) + CLOSE_WAIT;
    while (!xp_list_empty(&ctx->conns)) {
        /* Leaking is better than freeing memory that a device may still write to. */
        if (xp_clock_ns(CLOCK_MONOTONIC) > deadline) return;
        xp_poll(ctx, ignore, NULL, 1);
    }
    XP_LIST_EACH(node, &ctx->mrs) xp_deregister(XP_CONTAINER(node, xp_mr, node));
    ctx->transport->close(ctx);
    destroy(ctx);
}

const xp_error *xp_last_error(const xp_ctx *ctx) {
    return &ctx->error;
}

const char *xp_version(void) {
    return XP_VERSION;
}

void xp_settings(xp_ctx *ctx, xp_setting_visitor *visit, void *arg) {
    xp_spec settled = ctx->spec;
    settled.common.pack = ctx->unit_max;
    settled.common.credits = ctx->window;
    settled.common.offers = ctx->offers_max;
    xp_spec_visit(&settled, visit, arg);
    if (ctx->transport->settings) ctx->transport->settings(ctx, visit, arg);
}

int xp_listen(xp_ctx *ctx, const char *addr, char *bound, size_t cap) {
    xp_address address;
    char text[XP_ADDRESS_MAX];
    if (ctx->listening) return xp_error_set(&ctx->error, -EBUSY, "the context already listens");
    int rc = xp_address_parse(addr, &address, &ctx->error);
    if (rc) return rc;
    xp_address longest = address;
    if (!longest.v4.sin_port) longest.v4.sin_port = UINT16_MAX;
    if (bound && strlen(xp_address_format(&longest, text)) >= cap) {
        return xp_error_set(&ctx->error, -ENOSPC, "%zu bytes cannot hold the bound address", cap);
    }
    rc = ctx->transport->listen(ctx, &address);
    if (rc) return rc;
    ctx->listening = true;
    if (bound) snprintf(bound, cap, "%s", xp_address_format(&address, text));
    return 0;
}

int xp_register(xp_ctx *ctx, void *buf, size_t len, xp_mr **out) {
    if (!buf || !len) return xp_error_set(&ctx->error, -EINVAL, "cannot register an empty buffer");
    xp_mr *const mr = calloc(1, ctx->transport->mr_size);
    if (!mr) return xp_error_errno(&ctx->error, "cannot allocate a registration");
    *mr = (xp_mr){.ctx = ctx, .buf = buf, .len = len};
    const int rc = ctx->transport->pin ? ctx->transport->pin(mr) : 0;
    if (rc) {
        free(mr);
        return rc;
    }
    xp_list_append(&ctx->mrs, &mr->node);
    *out = mr;
    return 0;
}

int xp_deregister(xp_mr *mr) {
    if (!mr) return 0;
    if (mr->users) {
        return xp_error_set(&mr->ctx->error, -EBUSY, "%zu operations still use the registration",
                            mr->users);
    }
    if (mr->ctx->transport->unpin) mr->ctx->transport->unpin(mr);
    xp_list_remove(&mr->node);
    free(mr);
    return 0;
}
