/* Regions and windows: what is pinned, and what a peer could reach. */
#include <stdlib.h>

#include "tests/strict/layer.h"

#undef ibv_reg_mr

typedef struct range {
    xp_list node;
    const void *owner; /* a region or a window */
    uint32_t lkey;     /* 0 for a window */
    uint64_t address;
    int64_t len;
    int access;
} range;

static xp_list ranges = {&ranges, &ranges};

static void count(const range *item, int64_t sign) {
    if (item->lkey) strict_seen.pinned += sign * item->len;
    if (item->access & IBV_ACCESS_REMOTE_READ) strict_seen.readable += sign * item->len;
    if (item->access & IBV_ACCESS_REMOTE_WRITE) strict_seen.writable += sign * item->len;
}

static void add(range item) {
    range *const copy = malloc(sizeof *copy);
    strict_require(copy != NULL, "out of memory");
    *copy = item;
    xp_list_append(&ranges, &copy->node);
    count(copy, 1);
}

static void drop(const void *owner) {
    XP_LIST_EACH(node, &ranges) {
        range *const item = XP_CONTAINER(node, range, node);
        if (item->owner != owner) continue;
        count(item, -1);
        xp_list_remove(node);
        free(item);
        return;
    }
}

int strict_access(uint32_t lkey, uint64_t address, uint32_t len) {
    XP_LIST_EACH(node, &ranges) {
        const range *const item = XP_CONTAINER(node, range, node);
        if (item->lkey != lkey) continue;
        strict_require(
            address >= item->address && address + len <= item->address + (uint64_t)item->len,
            "a buffer lies outside its region");
        return item->access;
    }
    strict_breach("a work request names no region");
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access) {
    LOCKED;
    strict_require(!(access & IBV_ACCESS_RELAXED_ORDERING),
                   "relaxed ordering voids the ring's order");
    struct ibv_mr *const mr =
        strict_refuses(CALLER) ? NULL : REAL(ibv_reg_mr)(pd, addr, length, access);
    if (mr) add((range){.owner = mr, .lkey = mr->lkey, (uintptr_t)addr, (int64_t)length, access});
    return strict_made(mr, CALLER);
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr) {
    LOCKED;
    drop(mr);
    return strict_gone(mr, REAL(ibv_dereg_mr)(mr));
}

/* Windows are imitated, each by a region of its own, because Soft-RoCE's do not survive a
 * retransmission. */
typedef struct window {
    struct ibv_mw mw;
    struct ibv_mr *bound;
} window;

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type) {
    strict_require(!strict_imitated.no_windows, "there are no memory windows");
    if (strict_refuses(CALLER)) return NULL;
    window *const made = calloc(1, sizeof *made);
    if (made) made->mw = (struct ibv_mw){.context = pd->context, .pd = pd, .type = type};
    return strict_made(made, CALLER);
}

static void unbind(window *self) {
    drop(self);
    if (self->bound) REAL(ibv_dereg_mr)(self->bound);
    self->bound = NULL;
}

static int dealloc_mw(struct ibv_mw *mw) {
    LOCKED;
    unbind((window *)mw);
    strict_gone(mw, 0);
    free(mw);
    return 0;
}

static int bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind) {
    LOCKED;
    window *const self = (window *)mw;
    const struct ibv_mw_bind_info *const to = &bind->bind_info;
    const int access = (int)to->mw_access_flags;
    strict_require(strict_access(to->mr->lkey, to->addr, (uint32_t)to->length) & IBV_ACCESS_MW_BIND,
                   "the region allows no window");
    unbind(self);
    if (to->length) {
        self->bound =
            REAL(ibv_reg_mr)(mw->pd, (void *)to->addr, to->length, access | IBV_ACCESS_LOCAL_WRITE);
        strict_require(self->bound != NULL, "the real device refused a region");
        mw->rkey = self->bound->rkey;
        add((range){.owner = self, .address = to->addr, (int64_t)to->length, access});
    }
    struct ibv_send_wr empty = {
        .wr_id = bind->wr_id, .opcode = IBV_WR_RDMA_WRITE, .send_flags = bind->send_flags};
    struct ibv_send_wr *bad = NULL;
    return ibv_post_send(qp, &empty, &bad);
}

void strict_wrap_memory(struct ibv_context_ops *ops) {
    ops->alloc_mw = alloc_mw;
    ops->dealloc_mw = dealloc_mw;
    ops->bind_mw = bind_mw;
}
