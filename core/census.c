/* $XPORT_RECORD: a table of how many messages of each size a context sent. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/internal.h"

#define SLOT_BITS 13
#define EXACT_MAX 4096U /* further sizes keep only their top bits, so the slots never run out */
#define KEPT_BITS 6
#define LINE_MAX_LEN 32U

typedef struct entry {
    uint64_t size;
    uint64_t count;
} entry;

struct xp_census {
    FILE *file;
    uint32_t used;
    entry slots[1U << SLOT_BITS];
    char text[LINE_MAX_LEN << SLOT_BITS];
};

int xp_census_open(xp_ctx *ctx) {
    const char *const path = secure_getenv("XPORT_RECORD");
    if (!path || !*path) return 0;
    FILE *const file = fopen(path, "ae");
    ctx->census = file ? calloc(1, sizeof *ctx->census) : NULL;
    if (!ctx->census) {
        xp_error_errno(&ctx->error, "cannot write XPORT_RECORD=%.200s", path);
        if (file) fclose(file);
        return ctx->error.code = -EINVAL;
    }
    /* The whole table leaves in one write, so that processes can share a file. */
    setvbuf(file, ctx->census->text, _IOFBF, sizeof ctx->census->text);
    ctx->census->file = file;
    return 0;
}

static entry *slot_of(struct xp_census *census, uint64_t size) {
    uint64_t index = size * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (census->slots[index].count && census->slots[index].size != size) {
        index = (index + 1) % (1U << SLOT_BITS);
    }
    return &census->slots[index];
}

void xp_census_add(struct xp_census *census, uint64_t size) {
    entry *slot = slot_of(census, size);
    if (!slot->count && census->used >= EXACT_MAX && size >> KEPT_BITS) {
        const uint64_t low_bits = UINT64_MAX >> (__builtin_clzll(size) + KEPT_BITS);
        size = ((size - 1) | low_bits) + 1;
        slot = slot_of(census, size);
    }
    census->used += !slot->count;
    *slot = (entry){size, slot->count + 1};
}

static int by_size(const void *a, const void *b) {
    const uint64_t left = ((const entry *)a)->size;
    const uint64_t right = ((const entry *)b)->size;
    return (left > right) - (left < right);
}

void xp_census_close(struct xp_census *census) {
    if (!census) return;
    qsort(census->slots, 1U << SLOT_BITS, sizeof(entry), by_size);
    if (census->used) fputs("size,count\n", census->file);
    for (const entry *slot = census->slots; slot < census->slots + (1U << SLOT_BITS); slot++) {
        if (slot->count)
            fprintf(census->file, "%" PRIu64 ",%" PRIu64 "\n", slot->size, slot->count);
    }
    fclose(census->file);
    free(census);
}
