/* Registered memory: regions, and pools of buffers. */
#ifndef XPORT_TRANSPORTS_VERBS_MEMORY_H
#define XPORT_TRANSPORTS_VERBS_MEMORY_H

#include "transports/verbs/base.h"

typedef struct verbs_buffer {
    uint8_t *data;
    struct verbs_buffer *next;
    uint64_t post; /* its number among its queue's posts while it is posted, else 0 */
    uint32_t lkey;
} verbs_buffer;

/* Registered buffers of one size, which grows by slabs and is freed whole. */
typedef struct verbs_pool {
    struct verbs_slab *slabs;
    verbs_buffer *free;
    uint32_t free_count;
} verbs_pool;

typedef struct verbs_mr {
    xp_mr base;
    struct ibv_mr *region; /* NULL until the context has a device */
    int access;
} verbs_mr;

static inline verbs_buffer *verbs_pool_take(verbs_pool *pool) {
    verbs_buffer *const buffer = pool->free;
    pool->free = buffer->next;
    pool->free_count--;
    return buffer;
}

static inline void verbs_pool_give(verbs_pool *pool, verbs_buffer *buffer) {
    buffer->next = pool->free;
    pool->free = buffer;
    pool->free_count++;
}

/* Those that return a pointer return NULL, with the context's error set, on failure. */
struct ibv_mr *verbs_pin(verbs_ctx *ctx, void *buf, size_t len, int access);
void verbs_unpin(verbs_ctx *ctx, struct ibv_mr *region);
struct ibv_mr *verbs_map(verbs_ctx *ctx, size_t len, int access);
void verbs_unmap(verbs_ctx *ctx, struct ibv_mr *region);
int verbs_pool_grow(verbs_ctx *ctx, verbs_pool *pool, uint32_t count, uint32_t size);
uint32_t verbs_pool_posted_after(const verbs_pool *pool, uint64_t post);
void verbs_pool_reclaim(verbs_pool *pool, uint64_t through_post);
void verbs_pool_free(verbs_ctx *ctx, verbs_pool *pool);
int verbs_mr_pin(xp_mr *base);
void verbs_mr_unpin(xp_mr *base);
uint64_t verbs_lock_limit(void);
/* Sets the context's error from errno, naming the locked-memory limit if that may be the cause. */
int verbs_allocation_failed(verbs_ctx *ctx, const char *what, size_t bytes);

#endif
