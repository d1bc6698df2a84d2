/* A size mix: what share of an application's messages has each size. */
#ifndef XPORT_BENCH_BASE_MIX_H
#define XPORT_BENCH_BASE_MIX_H

#include "core/xport.h"

#define MIX_MAX 256

typedef struct mix_item {
    uint64_t size;
    double share;
} mix_item;

/* Sorted by size; the shares sum to 1. */
typedef struct size_mix {
    size_t count;
    mix_item items[MIX_MAX];
} size_mix;

/* These return 0 or -EINVAL. Past MIX_MAX sizes, neighbours merge at their mean size. */

/* "64:70,4k:25,1M:5" */
int mix_parse(const char *text, size_mix *out, xp_error *why);

/* A table with a column of sizes and one of counts. */
int mix_read(const char *path, size_mix *out, xp_error *why);

/* From `items` in any order and with any weights. It rearranges them. */
int mix_settle(mix_item *items, size_t count, size_mix *out, xp_error *why);

#endif
