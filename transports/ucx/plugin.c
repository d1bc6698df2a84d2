/* The vtable, and driving the workers. */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>

#include "core/clock.h"
#include "transports/ucx/parcel.h"

/* Over TCP, UCX writes up to its 64 KiB receive segment in one system call. */
#define TCP_UNIT_MAX (60U * 1024)

#define SPINS_PER_CHORE 1024
#define DEADLINE_POLL_NS (20 * XP_MILLISECOND)
#define REFUSALS_BEFORE_NAP 64
#define NAP_STEP_NS (20 * XP_MICROSECOND)
#define NAP_MAX_NS (2 * XP_MILLISECOND)

static int ucx_open(xp_ctx *ctx) {
    ucx_ctx *ucx = ucx_ctx_of(ctx);
    ucx_host_restore();
    xp_list_init(&ucx->changing);
    xp_list_init(&ucx->workers);
    xp_list_init(&ucx->postponed);
    if (getrandom(&ucx->id, sizeof ucx->id, 0) < 0)
        return xp_error_errno(&ctx->error, "cannot name the context");
    ucx->id |= 1;
    ucx->segment_unit_max = ctx->unit_max;
    if (ctx->spec.common.pack == XP_AUTO && ctx->unit_max < TCP_UNIT_MAX)
        ctx->unit_max = TCP_UNIT_MAX;
    const int result = ucx_config_parse(&ucx->config, &ctx->spec, &ctx->error);
    return result != 0 ? result : ucx_resources_probe(&ucx->allowed, &ucx->config, &ctx->error);
}

static void ucx_close(xp_ctx *ctx) {
    ucx_ctx *ucx = ucx_ctx_of(ctx);
    xp_listener_close(&ucx->listener);
    XP_LIST_EACH(node, &ucx->workers) ucx_worker_destroy(XP_CONTAINER(node, ucx_worker, node));
    for (size_t i = 0; i < ucx->site_count; i++) ucx_site_destroy(&ucx->sites[i]);
    free(ucx->slots);
}

__attribute__((noinline)) static void advance_changing(ucx_ctx *ucx) {
    XP_LIST_EACH(node, &ucx->changing) {
        ucx_conn *conn = XP_CONTAINER(node, ucx_conn, changing);
        if (conn->phase == UCX_PHASE_WIRING)
            ucx_setup_advance(conn);
        else if (conn->phase == UCX_PHASE_OPEN)
            ucx_fetched_advance(conn);
        else
            ucx_teardown_advance(conn);
    }
}

/* A descriptor in the epoll set slows every packet, so a caller that spins is spared it. */
__attribute__((noinline)) static void unwatch_workers(ucx_ctx *ucx) {
    XP_LIST_EACH(node, &ucx->workers) {
        (void)xp_watch_set(&ucx->base, &XP_CONTAINER(node, ucx_worker, node)->wakeup, 0);
    }
}

/* Going on would stall, or time a failing system call with each message. */
__attribute__((noinline)) static void check_pools(ucx_ctx *ucx) {
    if (!(ucx->allowed.wires & UCX_WIRE(XP_WIRE_RDMA)) || !ucx_pool_starved()) return;
    xp_error why;
    xp_error_unpinned(&why, "more buffers for UCX");
    for (size_t i = 0; i < ucx->slot_count; i++) {
        ucx_conn *conn = ucx->slots[i];
        if (conn != NULL && conn->worker != NULL && !ucx_in_shared_memory(conn->worker))
            xp_conn_fail(&conn->base, &why);
    }
}

static bool ucx_progress(xp_ctx *ctx) {
    ucx_ctx *ucx = ucx_ctx_of(ctx);
    ucx->stirred = false;
    XP_LIST_EACH(node, &ucx->workers) {
        ucx_worker *worker = XP_CONTAINER(node, ucx_worker, node);
        if (!ucx_worker_progress(worker)) continue;
        ucx_stir(worker);
        ucx->rechecked = false;
        ucx->refusals = 0;
    }
    if (!xp_list_empty(&ucx->changing)) advance_changing(ucx);
    if (ucx->listener.rest_until_ns != 0) xp_listener_resume(&ucx->listener);
    if (++ucx->spins % SPINS_PER_CHORE == 0) {
        unwatch_workers(ucx);
        check_pools(ucx);
    }
    return false;
}

static void lower(uint64_t *within_ns, uint64_t limit_ns) {
    if (limit_ns < *within_ns) *within_ns = limit_ns;
}

/* UCX will not arm while a send waits for room in a peer's shared memory, since nothing signals
 * that. A peer that stays away would keep this process spinning, so it naps instead. A refusal
 * may leave the worker's descriptor readable, which would end every nap at once. */
static int nap(ucx_ctx *ucx, uint64_t *within_ns) {
    if (++ucx->refusals <= REFUSALS_BEFORE_NAP) return -EAGAIN;
    unwatch_workers(ucx);
    lower(within_ns, (ucx->refusals - REFUSALS_BEFORE_NAP) * NAP_STEP_NS);
    lower(within_ns, NAP_MAX_NS);
    return 0;
}

static int ucx_arm(xp_ctx *ctx, uint64_t *within_ns) {
    ucx_ctx *ucx = ucx_ctx_of(ctx);
    check_pools(ucx);
    /* UCX's rule: arm only after a progress call that found nothing. */
    if (ucx->stirred) return -EAGAIN;
    ucx->spins = 0;
    if (!xp_list_empty(&ucx->changing) || ucx->listener.rest_until_ns != 0)
        lower(within_ns, DEADLINE_POLL_NS);
    bool refused = false;
    XP_LIST_EACH(node, &ucx->workers) {
        ucx_worker *worker = XP_CONTAINER(node, ucx_worker, node);
        ucx_doors_sweep(worker);
        const int result = xp_watch_set(ctx, &worker->wakeup, EPOLLIN);
        if (result != 0) return result;
        /* Arming takes system calls, which the workers of silent peers are spared. */
        if (worker->armed && ucx_in_shared_memory(worker)) continue;
        const ucs_status_t status = ucp_worker_arm(worker->handle);
        worker->armed = status == UCS_OK;
        if (status != UCS_OK && status != UCS_ERR_BUSY)
            return ucx_error(&ctx->error, status, "cannot wait on UCX");
        refused |= status == UCS_ERR_BUSY;
    }
    /* UCX counts on arming to announce a completion that came just before it, which only some
     * devices do. So on RDMA it makes progress once more after it has armed. */
    const bool settled = ucx->rechecked || !(ucx->allowed.wires & UCX_WIRE(XP_WIRE_RDMA));
    ucx->rechecked = !refused;
    if (refused) return nap(ucx, within_ns);
    ucx->refusals = 0;
    return settled ? 0 : -EAGAIN;
}

/* Until a connection has made a site, the values are those that it would start from. */
static void ucx_settings(xp_ctx *ctx, xp_setting_visitor *visit, void *arg) {
    const ucx_ctx *ucx = ucx_ctx_of(ctx);
    visit(arg, "ucx_version", ucp_get_version_string());
    ucp_config_t *ucp = NULL;
    if (ucx->site_count != 0) {
        ucx_config_visit(&ucx->config, ucx->sites[ucx->site_count - 1].config, visit, arg);
    } else if (ucx_config_read(&ucx->config, &ucp, NULL) == 0) {
        ucx_config_visit(&ucx->config, ucp, visit, arg);
        ucp_config_release(ucp);
    }
}

XP_PLUGIN_EXPORT const xp_transport xp_plugin = {
    .abi = XP_PLUGIN_ABI,
    .ctx_size = sizeof(ucx_ctx),
    .conn_size = sizeof(ucx_conn),
    .op_size = sizeof(xp_op),
    .mr_size = sizeof(ucx_mr),
    .open = ucx_open,
    .close = ucx_close,
    .listen = ucx_listen,
    .connect = ucx_connect,
    .disconnect = ucx_disconnect,
    .pin = ucx_pin,
    .unpin = ucx_unpin,
    .send = ucx_send,
    .offer = ucx_offer,
    .fetch = ucx_fetch,
    .progress = ucx_progress,
    .arm = ucx_arm,
    .describe = ucx_describe,
    .settings = ucx_settings,
};
