/* The one device of a context: its limits, what all peers share on it, and its events. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "core/socket.h"
#include "transports/verbs/verbs.h"

#define SRQ_MAX_AUTO 4096U
#define CQ_SHARED_AUTO 8192U
#define CQ_OWN_AUTO 32768U
#define SHARED_CREDITS_AUTO 128U
#define OWN_CREDITS_AUTO 32U
#define OWN_OFFERS_AUTO 8U
#define SOFT_ROCE_VENDOR 0xffffffU
#define STAGING_BUFFERS 128U
#define EVENTS_PER_TURN 64
#define DEVICE_DESCRIPTORS 5 /* two for librdmacm's handle, two for ours, and the CQ's channel */

static void lower(uint64_t *setting, uint64_t limit) {
    *setting = verbs_min(*setting, limit);
}

static int fit_shared_queue(verbs_ctx *ctx, const struct ibv_device_attr *limits) {
    verbs_settings *const settings = ctx->settings;
    const uint64_t most =
        verbs_min((uint64_t)limits->max_srq_wr - 1, (uint64_t)limits->max_cqe / 2);
    if (settings->srq > most) {
        return xp_error_set(&ctx->base.error, -EINVAL,
                            "srq=%" PRIu64 " is above %s's limit of %" PRIu64, settings->srq,
                            ctx->base.rdma_device, most);
    }
    if (settings->srq_max == XP_AUTO) {
        settings->srq_max = verbs_min(SRQ_MAX_AUTO, verbs_lock_limit() / 3 / ctx->buffer_size);
        if (settings->srq_max < settings->srq) settings->srq_max = settings->srq;
    }
    lower(&settings->srq_max, most);
    if (settings->cq == XP_AUTO) settings->cq = CQ_SHARED_AUTO;
    if (ctx->base.spec.common.credits == XP_AUTO) ctx->base.window = SHARED_CREDITS_AUTO;
    return 0;
}

static int fit_own_queues(verbs_ctx *ctx, const struct ibv_device_attr *limits) {
    verbs_settings *const settings = ctx->settings;
    settings->srq = settings->srq_max = 0;
    if (settings->cq == XP_AUTO) settings->cq = CQ_OWN_AUTO;
    if (ctx->base.spec.common.credits == XP_AUTO) ctx->base.window = OWN_CREDITS_AUTO;
    if (ctx->base.spec.common.offers == XP_AUTO) ctx->base.offers_max = OWN_OFFERS_AUTO;
    if (verbs_own_rq_depth(ctx) <= (uint32_t)limits->max_qp_wr) return 0;
    return xp_error_set(&ctx->base.error, -EINVAL,
                        "credits and offers need a receive queue of %u, above %s's limit of %d",
                        verbs_own_rq_depth(ctx), ctx->base.rdma_device, limits->max_qp_wr);
}

static int fit_settings(verbs_ctx *ctx) {
    verbs_settings *const settings = ctx->settings;
    struct ibv_device_attr limits;
    struct ibv_port_attr port;
    if (verbs_failed(ibv_query_device(ctx->device, &limits)) ||
        verbs_failed(ibv_query_port(ctx->device, (uint8_t)ctx->base.rdma_port, &port))) {
        return xp_error_errno(&ctx->base.error, "cannot query %s", ctx->base.rdma_device);
    }
    ctx->iwarp = ctx->device->device->transport_type == IBV_TRANSPORT_IWARP;
    ctx->soft_roce = limits.vendor_id == SOFT_ROCE_VENDOR;
    ctx->message_max = port.max_msg_sz;
    if (ctx->buffer_size > ctx->message_max) {
        return xp_error_set(&ctx->base.error, -EINVAL,
                            "eager_max, pack or srq_buffer is above %s's message limit of %u bytes",
                            ctx->base.rdma_device, ctx->message_max);
    }
    lower(&settings->rndv_chunk, ctx->message_max);
    ctx->serves_max = (uint32_t)verbs_min(settings->reads, (uint64_t)limits.max_qp_rd_atom);
    lower(&settings->reads, (uint64_t)limits.max_qp_init_rd_atom);
    lower(&settings->send_queue, (uint64_t)limits.max_qp_wr);
    lower(&settings->signal_every, settings->send_queue / 2);
    ctx->slot_mask = verbs_power_of_two(settings->send_queue) - 1;
    /* Soft-RoCE runs a bind again when it retransmits the send before it, and then fails. */
    if (settings->windows == XP_AUTO) settings->windows = !ctx->soft_roce;
    if (!(limits.device_cap_flags & IBV_DEVICE_MEM_WINDOW) || ctx->iwarp) settings->windows = 0;
    /* iWARP has no RNR retry, so no queue may be oversubscribed; and its WRITEs complete before
     * they arrive, so nothing on one queue pair can vouch for data on another. */
    if (ctx->iwarp) settings->qps = 1;
    ctx->base.no_spare_receives = ctx->iwarp;
    const bool shared = settings->srq && limits.max_srq && !ctx->iwarp;
    const int rc = shared ? fit_shared_queue(ctx, &limits) : fit_own_queues(ctx, &limits);
    lower(&settings->cq, (uint64_t)limits.max_cqe - settings->srq_max);
    return rc;
}

void verbs_fail_all(verbs_ctx *ctx, const xp_error *why) {
    XP_LIST_EACH(node, &ctx->conns) xp_conn_fail(&XP_CONTAINER(node, verbs_conn, node)->base, why);
}

static void act_on_event(verbs_ctx *ctx, const struct ibv_async_event *event) {
    xp_error why;
    xp_error_set(&why, -EIO, "%s reported: %s", ctx->base.rdma_device,
                 ibv_event_type_str(event->event_type));
    switch (event->event_type) {
        case IBV_EVENT_SRQ_LIMIT_REACHED:
            verbs_srq_limit_reached(ctx);
            break;
        case IBV_EVENT_QP_LAST_WQE_REACHED:
            ((verbs_lane *)event->element.qp->qp_context)->drained = true;
            break;
        case IBV_EVENT_QP_FATAL:
        case IBV_EVENT_QP_REQ_ERR:
        case IBV_EVENT_QP_ACCESS_ERR:
            xp_conn_fail(&((verbs_lane *)event->element.qp->qp_context)->conn->base, &why);
            break;
        case IBV_EVENT_CQ_ERR:
        case IBV_EVENT_SRQ_ERR:
        case IBV_EVENT_DEVICE_FATAL:
            verbs_fail_all(ctx, &why);
            break;
        default:
            break;
    }
}

static void on_async(xp_watch *watch, uint32_t events) {
    (void)events;
    verbs_ctx *const ctx = XP_CONTAINER(watch, verbs_ctx, async_watch);
    struct ibv_async_event event;
    for (int i = 0; i < EVENTS_PER_TURN && ibv_get_async_event(ctx->device, &event) == 0; i++) {
        ibv_ack_async_event(&event);
        act_on_event(ctx, &event);
    }
}

static void on_completion(xp_watch *watch, uint32_t events) {
    (void)events;
    verbs_ctx *const ctx = XP_CONTAINER(watch, verbs_ctx, cq_watch);
    struct ibv_cq *cq = NULL;
    void *unused = NULL;
    if (ibv_get_cq_event(ctx->channel, &cq, &unused)) return;
    ibv_ack_cq_events(cq, 1);
    ctx->notifying = false;
}

int verbs_watch(verbs_ctx *ctx, xp_watch *watch, int fd, void (*ready)(xp_watch *, uint32_t)) {
    *watch = (xp_watch){fd, 0, ready};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return xp_watch_set(&ctx->base, watch, EPOLLIN);
}

static int create_shared(verbs_ctx *ctx) {
    const verbs_settings *const settings = ctx->settings;
    ctx->pd = ibv_alloc_pd(ctx->device);
    if (!ctx->pd) return verbs_allocation_failed(ctx, "a protection domain", 0);
    ctx->channel = ibv_create_comp_channel(ctx->device);
    if (!ctx->channel) return verbs_allocation_failed(ctx, "a completion channel", 0);
    ctx->cq =
        ibv_create_cq(ctx->device, (int)(settings->cq + settings->srq_max), NULL, ctx->channel, 0);
    if (!ctx->cq) return verbs_allocation_failed(ctx, "the completion queue", 0);
    ctx->cq_free = (uint32_t)settings->cq;
    int rc = settings->srq ? verbs_srq_open(ctx) : 0;
    if (rc == 0) rc = verbs_probe_inline(ctx);
    if (rc == 0) rc = verbs_pool_grow(ctx, &ctx->staging, STAGING_BUFFERS, verbs_staging_size(ctx));
    if (rc == 0) rc = verbs_watch(ctx, &ctx->cq_watch, ctx->channel->fd, on_completion);
    if (rc == 0) rc = verbs_watch(ctx, &ctx->async_watch, ctx->device->async_fd, on_async);
    return rc;
}

/* Short of descriptors, rdma-core says that there is no driver, no provider or no device at the
 * address, and may go on saying so for the life of the process. So it is not asked. */
int verbs_device_can_open(verbs_ctx *ctx) {
    if (ctx->device) return 0;
    return xp_descriptors_check(DEVICE_DESCRIPTORS, "open an RDMA device", &ctx->base.error);
}

int verbs_device_use(verbs_ctx *ctx, const struct rdma_cm_id *id) {
    const char *const name = ibv_get_device_name(id->verbs->device);
    if (ctx->device) {
        if (ctx->device->device == id->verbs->device) return 0;
        return xp_error_set(
            &ctx->base.error, -EXDEV,
            "the address is on %s and this context uses %s: open one for each device", name,
            ctx->base.rdma_device);
    }
    snprintf(ctx->base.rdma_device, sizeof ctx->base.rdma_device, "%s", name);
    ctx->base.rdma_port = id->port_num;
    /* librdmacm shares its own handle with the whole process, asynchronous events and all. */
    ctx->device = ibv_open_device(id->verbs->device);
    if (!ctx->device) return xp_error_errno(&ctx->base.error, "cannot open %s", name);
    const verbs_settings asked = *ctx->settings;
    int rc = fit_settings(ctx);
    if (rc == 0) rc = create_shared(ctx);
    if (rc) {
        verbs_device_close(ctx);
        *ctx->settings = asked;
    }
    return rc;
}

void verbs_device_close(verbs_ctx *ctx) {
    xp_watch_set(&ctx->base, &ctx->async_watch, 0);
    xp_watch_set(&ctx->base, &ctx->cq_watch, 0);
    verbs_windows_free(ctx);
    verbs_pool_free(ctx, &ctx->staging);
    verbs_srq_close(ctx);
    if (ctx->cq) ibv_destroy_cq(ctx->cq);
    if (ctx->channel) ibv_destroy_comp_channel(ctx->channel);
    if (ctx->pd) ibv_dealloc_pd(ctx->pd);
    if (ctx->device) ibv_close_device(ctx->device);
    ctx->cq = NULL;
    ctx->channel = NULL;
    ctx->pd = NULL;
    ctx->device = NULL;
}
