/* A transfer's memory. The peer gets access to that one buffer, in one direction, until the
 * transfer ends: by a window on the application's registration where it can be, which costs two
 * work requests, and otherwise by a registration made for the purpose. */
#include <stdlib.h>

#include "transports/verbs/verbs.h"

#define LOANS_SEARCHED 16

/* A registration that lasts only while transfers of exactly this buffer and direction do. */
typedef struct verbs_loan {
    xp_list node;
    struct ibv_mr *region;
    int access;
    uint32_t users;
} verbs_loan;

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

static verbs_loan *find_loan(const verbs_ctx *ctx, const verbs_op *op, int access) {
    xp_list *node = ctx->loans.prev;
    for (int i = 0; i < LOANS_SEARCHED && node != &ctx->loans; i++, node = node->prev) {
        verbs_loan *const loan = XP_CONTAINER(node, verbs_loan, node);
        if (loan->region->addr == op->base.buf && loan->region->length == op->base.len &&
            loan->access == access) {
            return loan;
        }
    }
    return NULL;
}

/* Sends may pin only a share of the limit, or two ends could each leave no room to receive. Half as
 * much again is kept for peers that have no send under way, so that a stalled one does not stop
 * them. */
static uint64_t send_budget(const verbs_ctx *ctx, const verbs_conn *conn) {
    XP_LIST_EACH(node, &conn->ops) {
        if (XP_CONTAINER(node, verbs_op, node)->sending) return ctx->send_loans_max;
    }
    return ctx->send_loans_max + ctx->send_loans_max / 2;
}

static int create_loan(verbs_ctx *ctx, verbs_op *op, int access) {
    uint64_t *const loaned = &ctx->loaned[op->sending];
    if (op->sending && *loaned && *loaned + op->base.len > send_budget(ctx, conn_of(op)))
        return -EAGAIN;
    verbs_loan *const loan = malloc(sizeof *loan);
    if (!loan) return xp_error_errno(&ctx->base.error, "cannot allocate a registration");
    *loan = (verbs_loan){.region = verbs_pin(ctx, op->base.buf, op->base.len, access),
                         .access = access};
    if (!loan->region) {
        free(loan);
        return *loaned && ctx->base.error.code == -ENOMEM ? -EAGAIN : ctx->base.error.code;
    }
    xp_list_append(&ctx->loans, &loan->node);
    *loaned += op->base.len;
    op->loan = loan;
    return 0;
}

static int borrow(verbs_ctx *ctx, verbs_op *op) {
    const int access = remote_access(op) | (op->sending ? 0 : IBV_ACCESS_LOCAL_WRITE);
    op->loan = find_loan(ctx, op, access);
    const int rc = op->loan ? 0 : create_loan(ctx, op, access);
    if (!op->loan) return rc;
    op->loan->users++;
    op->region = op->loan->region;
    return 0;
}

/* On -EAGAIN the connection is resumed when another transfer has unpinned its memory. */
int verbs_grant_prepare(verbs_op *op) {
    verbs_ctx *const ctx = verbs_ctx_of(conn_of(op));
    if (op->base.mr) {
        const int rc = verbs_mr_pin(op->base.mr);
        if (rc || use_registration(ctx, op, (const verbs_mr *)op->base.mr)) return rc;
    }
    const int rc = borrow(ctx, op);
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
    } else if (op->loan && --op->loan->users == 0) {
        ctx->loaned[op->sending] -= op->base.len;
        verbs_unpin(ctx, op->region);
        xp_list_remove(&op->loan->node);
        free(op->loan);
        ctx->room_freed = true;
    }
}

void verbs_windows_free(verbs_ctx *ctx) {
    while (ctx->windows) destroy_window(take_window(ctx));
}
