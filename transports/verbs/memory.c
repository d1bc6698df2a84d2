/* Registered memory, and the account of how much is pinned. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "transports/verbs/verbs.h"

#define CACHE_LINE 64U

typedef struct verbs_slab {
    struct verbs_slab *next;
    struct ibv_mr *region;
    uint32_t count;
    verbs_buffer buffers[];
} verbs_slab;

uint64_t verbs_lock_limit(void) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return limit.rlim_cur;
}

int verbs_allocation_failed(verbs_ctx *ctx, const char *what, size_t bytes) {
    const int code = errno;
    if ((code != ENOMEM && code != EPERM) || verbs_lock_limit() == RLIM_INFINITY) {
        return xp_error_errno(&ctx->base.error, "cannot allocate %s on %s", what,
                              ctx->base.rdma_device);
    }
    return xp_error_set(&ctx->base.error, -ENOMEM,
                        "cannot pin %s (%zu bytes on top of %" PRIu64
                        "): the locked-memory limit is %" PRIu64
                        " bytes; raise it (ulimit -l), or use smaller buffers or a smaller srq",
                        what, bytes, ctx->counts.pinned_bytes, verbs_lock_limit());
}

struct ibv_mr *verbs_pin(verbs_ctx *ctx, void *buf, size_t len, int access) {
    struct ibv_mr *const region = (ibv_reg_mr)(ctx->pd, buf, len, access);
    if (!region) {
        verbs_allocation_failed(ctx, "a memory region", len);
        return NULL;
    }
    ctx->counts.registrations++;
    ctx->counts.pinned_bytes += len;
    return region;
}

void verbs_unpin(verbs_ctx *ctx, struct ibv_mr *region) {
    ctx->counts.pinned_bytes -= region->length;
    ibv_dereg_mr(region);
}

/* Whole, zeroed pages: no neighbour on the heap shares their fate across a fork. */
struct ibv_mr *verbs_map(verbs_ctx *ctx, size_t len, int access) {
    void *const pages = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        xp_error_errno(&ctx->base.error, "cannot allocate %zu bytes of buffers", len);
        return NULL;
    }
    struct ibv_mr *const region = verbs_pin(ctx, pages, len, access);
    if (!region) munmap(pages, len);
    return region;
}

void verbs_unmap(verbs_ctx *ctx, struct ibv_mr *region) {
    void *const pages = region->addr;
    const size_t len = region->length;
    verbs_unpin(ctx, region);
    munmap(pages, len);
}

int verbs_pool_grow(verbs_ctx *ctx, verbs_pool *pool, uint32_t count, uint32_t size) {
    const size_t stride = (size + CACHE_LINE - 1) & ~(CACHE_LINE - 1);
    verbs_slab *const slab = calloc(1, sizeof *slab + count * sizeof *slab->buffers);
    if (!slab) return xp_error_errno(&ctx->base.error, "cannot allocate %u buffers", count);
    slab->region = verbs_map(ctx, count * stride, IBV_ACCESS_LOCAL_WRITE);
    if (!slab->region) {
        free(slab);
        return ctx->base.error.code;
    }
    slab->count = count;
    slab->next = pool->slabs;
    pool->slabs = slab;
    for (uint32_t i = 0; i < count; i++) {
        slab->buffers[i].data = (uint8_t *)slab->region->addr + i * stride;
        slab->buffers[i].lkey = slab->region->lkey;
        verbs_pool_give(pool, &slab->buffers[i]);
    }
    return 0;
}

uint32_t verbs_pool_posted_after(const verbs_pool *pool, uint64_t post) {
    uint32_t count = 0;
    for (const verbs_slab *slab = pool->slabs; slab; slab = slab->next) {
        for (uint32_t i = 0; i < slab->count; i++) count += slab->buffers[i].post > post;
    }
    return count;
}

void verbs_pool_reclaim(verbs_pool *pool, uint64_t through_post) {
    for (verbs_slab *slab = pool->slabs; slab; slab = slab->next) {
        for (verbs_buffer *buffer = slab->buffers; buffer != slab->buffers + slab->count;
             buffer++) {
            if (!buffer->post || buffer->post > through_post) continue;
            buffer->post = 0;
            verbs_pool_give(pool, buffer);
        }
    }
}

void verbs_pool_free(verbs_ctx *ctx, verbs_pool *pool) {
    for (verbs_slab *slab = pool->slabs, *next = NULL; slab; slab = next) {
        next = slab->next;
        verbs_unmap(ctx, slab->region);
        free(slab);
    }
    *pool = (verbs_pool){0};
}

/* An application's registration carries no remote access: grant.c opens that for each transfer. */
int verbs_mr_pin(xp_mr *base) {
    verbs_mr *const mr = (verbs_mr *)base;
    verbs_ctx *const ctx = (verbs_ctx *)base->ctx;
    if (mr->region || !ctx->device) return 0;
    mr->access = IBV_ACCESS_LOCAL_WRITE | (ctx->settings->windows ? IBV_ACCESS_MW_BIND : 0);
    mr->region = verbs_pin(ctx, base->buf, base->len, mr->access);
    if (!mr->region && ctx->base.error.code == -EFAULT) { /* read-only pages can still be sent */
        mr->access = 0;
        mr->region = verbs_pin(ctx, base->buf, base->len, mr->access);
    }
    return mr->region ? 0 : ctx->base.error.code;
}

void verbs_mr_unpin(xp_mr *base) {
    const verbs_mr *const mr = (verbs_mr *)base;
    if (mr->region) verbs_unpin((verbs_ctx *)base->ctx, mr->region);
}
