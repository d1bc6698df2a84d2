/* The tcp backend's context, and the choice of what to poll. */
#include "transports/tcp/tcp.h"

#include <sys/param.h>

#define PACK_AUTO (128U << 10)
#define HOT_AFTER_READS 8U
#define HOT_POLLS_PER_EPOLL 16U

static int tcp_open(xp_ctx *base) {
    tcp_ctx *const ctx = (tcp_ctx *)base;
    if (base->spec.common.pack == XP_AUTO && base->unit_max < PACK_AUTO) base->unit_max = PACK_AUTO;
    base->self_paced = true;
    const size_t unit_max = base->unit_max > PACK_AUTO ? base->unit_max : PACK_AUTO;
    ctx->buffer_size = 2 * roundup(unit_max + TCP_LINE, TCP_PAGE);
    xp_list_init(&ctx->parked);
    xp_list_init(&ctx->deferred);
    return tcp_check_congestion(base);
}

static void tcp_close(xp_ctx *base) {
    tcp_ctx *const ctx = (tcp_ctx *)base;
    xp_listener_close(&ctx->listener);
}

static void set_hot(tcp_ctx *ctx, tcp_conn *conn) {
    tcp_conn *const was = ctx->hot;
    ctx->hot = conn;
    ctx->streak = 0;
    if (was) tcp_rewatch(was);
    if (conn) tcp_rewatch(conn);
}

void tcp_note_traffic(tcp_conn *conn) {
    tcp_ctx *const ctx = tcp_ctx_of(conn);
    if (conn != ctx->last_read) {
        ctx->last_read = conn;
        set_hot(ctx, NULL);
    } else if (++ctx->streak == HOT_AFTER_READS) {
        set_hot(ctx, conn);
    }
}

static void revisit_parked(tcp_ctx *ctx) {
    XP_LIST_EACH(node, &ctx->parked) {
        tcp_conn *const conn = XP_CONTAINER(node, tcp_conn, parked);
        if (!tcp_wants_bytes(conn)) continue;
        xp_list_remove(node);
        tcp_rewatch(conn);
        tcp_read(conn);
    }
}

static bool tcp_progress(xp_ctx *base) {
    tcp_ctx *const ctx = (tcp_ctx *)base;
    XP_LIST_EACH(node, &ctx->deferred) tcp_flush(XP_CONTAINER(node, tcp_conn, deferred));
    revisit_parked(ctx);
    if (ctx->listener.rest_until_ns) xp_listener_resume(&ctx->listener);
    if (!ctx->hot) return true;
    if (xp_list_empty(&ctx->hot->parked)) tcp_read(ctx->hot);
    return ctx->full_sockets || (ctx->sockets > 1 && ++ctx->polls % HOT_POLLS_PER_EPOLL == 0);
}

static int tcp_arm(xp_ctx *base, uint64_t *within_ns) {
    tcp_ctx *const ctx = (tcp_ctx *)base;
    set_hot(ctx, NULL);
    if (ctx->listener.rest_until_ns) *within_ns = XP_LISTENER_REST;
    XP_LIST_EACH(node, &ctx->parked) {
        if (tcp_wants_bytes(XP_CONTAINER(node, tcp_conn, parked))) return -EAGAIN;
    }
    return xp_list_empty(&ctx->deferred) ? 0 : -EAGAIN;
}

static size_t tcp_counters(xp_ctx *base, xp_counter *out, size_t cap) {
    const tcp_ctx *const ctx = (tcp_ctx *)base;
    const xp_counter all[] = {{"socket_reads", XP_COUNTER_TOTAL, ctx->reads},
                              {"socket_writes", XP_COUNTER_TOTAL, ctx->writes}};
    return xp_counters_copy(out, cap, all, sizeof all / sizeof *all);
}

static const xp_transport transport = {
    .abi = XP_PLUGIN_ABI,
    .ctx_size = sizeof(tcp_ctx),
    .conn_size = sizeof(tcp_conn),
    .op_size = sizeof(tcp_op),
    .mr_size = sizeof(xp_mr),
    .open = tcp_open,
    .close = tcp_close,
    .listen = tcp_listen,
    .connect = tcp_connect,
    .disconnect = tcp_disconnect,
    .send = tcp_send,
    .offer = tcp_offer,
    .fetch = tcp_fetch,
    .progress = tcp_progress,
    .arm = tcp_arm,
    .silent = tcp_silent,
    .describe = tcp_describe,
    .counters = tcp_counters,
};

const char *const tcp_congestion_names[] = {"system", "reno", "cubic", "bbr", NULL};

static const xp_option options[] = {
    {"congestion", XP_OPTION_CHOICE, offsetof(tcp_settings, congestion), 0, 0, "auto",
     "The congestion control. auto: the system's, but reno on a loopback address, where pacing "
     "only costs time",
     tcp_congestion_names},
    {"socket_buffer", XP_OPTION_SIZE, offsetof(tcp_settings, socket_buffer), 1024, 1U << 30, "auto",
     "SO_SNDBUF and SO_RCVBUF; auto leaves them to the kernel's tuning", NULL},
    {0},
};

const xp_backend xp_tcp_backend = {.name = "tcp", .options = options, .linked = &transport};
