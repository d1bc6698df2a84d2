/* A transfer's memory. The peer gets access to that one buffer, in one direction, until the
 * transfer ends: by a window on the application's registration where it can be, which costs two
 * work requests, and otherwise by a registration made for this transfer alone. */
#include <stdlib.h>

#include "transports/verbs/verbs.h"

static verbs_conn *conn_of(const verbs_op *op) {
    return (verbs_conn *)op->base.conn;
}

/* The access that the peer needs to this end's buffer. */
static int remote_access(const verbs_op *op) {
    if (op->sending) return op->rndv == VERBS_RNDV_READ ? IBV_ACCESS_REMOTE_READ : 0;
    /* On iWARP the answer to our own READ arrives as a remote write. */
    return op->rndv == VERBS_RNDV_WRITE || verbs_ctx_of(conn_of(op))->iwarp
               ? IBV_ACCESS_REMOTE_WRITE
               : 0;
}

static verbs_window *take_window(verbs_ctx *ctx) {
    verbs_window *window = ctx->windows;
    if (window) {
        ctx->windows = window->next;
        return window;
    }
    window = malloc(sizeof *window);
    if (!window) return NULL;
    window->mw = ibv_alloc_mw(ctx->pd, IBV_MW_TYPE_1);
    if (window->mw) return window;
    free(window);
    return NULL;
}

static void destroy_window(verbs_window *window) {
    ibv_dealloc_mw(window->mw);
    free(window);
}

static bool use_registration(verbs_ctx *ctx, verbs_op *op, const verbs_mr *mr) {
    if (!op->sending && !(mr->access & IBV_ACCESS_LOCAL_WRITE)) return false;
    if (remote_access(op)) {
        op->window = mr->access & IBV_ACCESS_MW_BIND ? take_window(ctx) : NULL;
        if (!op->window) return false;
    }
    op->region = mr->region;
    return true;
}

/* Sends may pin only a share of the limit, or two ends could each leave no room to receive. */
static int pin_for_transfer(verbs_ctx *ctx, verbs_op *op) {
    uint64_t *const pinned = &ctx->transient_bytes[op->sending];
    if (op->sending && *pinned && *pinned + op->base.len > ctx->transient_send_max) return -EAGAIN;
    const int access = remote_access(op) | (op->sending ? 0 : IBV_ACCESS_LOCAL_WRITE);
    op->region = verbs_pin(ctx, op->base.buf, op->base.len, access);
    if (!op->region)
        return *pinned && ctx->base.error.code == -ENOMEM ? -EAGAIN : ctx->base.error.code;
    op->transient = true;
    *pinned += op->base.len;
    return 0;
}

/* On -EAGAIN the connection is resumed when another transfer has unpinned its memory. */
int verbs_grant_prepare(verbs_op *op) {
    verbs_ctx *const ctx = verbs_ctx_of(conn_of(op));
    if (op->base.mr) {
        const int rc = verbs_mr_pin(op->base.mr);
        if (rc || use_registration(ctx, op, (const verbs_mr *)op->base.mr)) return rc;
    }
    const int rc = pin_for_transfer(ctx, op);
    if (rc == -EAGAIN) verbs_wait_for_room(conn_of(op));
    return rc;
}

/* Needs room for one work request. The device finishes a bind before the send behind it. */
int verbs_grant_open(verbs_op *op, uint32_t *rkey) {
    *rkey = op->region->rkey;
    if (!op->window) return 0;
    const struct ibv_mw_bind_info range = {op->region, (uintptr_t)op->base.buf, op->base.len,
                                           (unsigned)remote_access(op)};
    const int rc = verbs_post_bind(conn_of(op)->lanes, op->window->mw, &range, NULL);
    *rkey = op->window->mw->rkey;
    verbs_ctx_of(conn_of(op))->counts.window_grants++;
    return rc;
}

int verbs_grant_revoke(verbs_op *op) {
    verbs_lane *const lane = conn_of(op)->lanes;
    if (!op->window) return 0;
    if (!verbs_lane_has_room(lane, 1, 0)) return -EAGAIN;
    const struct ibv_mw_bind_info nothing = {op->region, (uintptr_t)op->base.buf, 0, 0};
    return verbs_post_bind(lane, op->window->mw, &nothing, op);
}

void verbs_grant_release(verbs_op *op, bool revoked) {
    verbs_ctx *const ctx = verbs_ctx_of(conn_of(op));
    if (op->window && revoked) {
        op->window->next = ctx->windows;
        ctx->windows = op->window;
    } else if (op->window) {
        destroy_window(op->window);
    } else if (op->transient) {
        ctx->transient_bytes[op->sending] -= op->base.len;
        verbs_unpin(ctx, op->region);
        ctx->room_freed = true;
    }
}

void verbs_windows_free(verbs_ctx *ctx) {
    while (ctx->windows) destroy_window(take_window(ctx));
}
