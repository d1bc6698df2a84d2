#include "bench/base/mix.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/must.h"
#include "core/error.h"
#include "core/units.h"

static int by_size(const void *a, const void *b) {
    const uint64_t left = ((const mix_item *)a)->size;
    const uint64_t right = ((const mix_item *)b)->size;
    return (left > right) - (left < right);
}

/* A bin ends at a round size, as protocols do. */
static uint64_t bin_of(uint64_t size, int bits) {
    return size >> bits ? (size - 1) | UINT64_MAX >> (__builtin_clzll(size - 1) + bits - 1) >> 1
                        : size - 1;
}

static bool merge(const mix_item *items, size_t count, int bits, double total, size_mix *out) {
    out->count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double weight = 0;
        double bytes = 0;
        for (; end < count && bin_of(items[end].size, bits) == bin_of(items[first].size, bits);
             end++) {
            weight += items[end].share;
            bytes += items[end].share * (double)items[end].size;
        }
        if (weight == 0) continue;
        if (out->count == MIX_MAX) return false;
        out->items[out->count++] = (mix_item){(uint64_t)llround(bytes / weight), weight / total};
    }
    return true;
}

int mix_settle(mix_item *items, size_t count, size_mix *out, xp_error *why) {
    double total = 0;
    for (size_t i = 0; i < count; i++) total += items[i].share;
    if (!(total > 0 && total < 1e30))
        return xp_error_set(why, -EINVAL, "the mix holds no messages");
    qsort(items, count, sizeof *items, by_size);
    for (int bits = 32; !merge(items, count, bits, total, out);) bits--;
    return 0;
}

static bool parse_item(char *text, mix_item *out) {
    text += strspn(text, " ");
    const char *size = strsep(&text, ":");
    char *end = NULL;
    if (!text || !xp_parse_size(size, &out->size) || out->size > XP_MESSAGE_MAX) return false;
    out->share = strtod(text, &end);
    return end != text && !end[strspn(end, "% ")] && out->share >= 0 && isfinite(out->share);
}

int mix_parse(const char *text, size_mix *out, xp_error *why) {
    char *copy = must(strdup(text));
    mix_item *items = must_calloc(strlen(text) + 1, sizeof *items);
    size_t count = 0;
    bool good = true;
    for (char *rest = copy; good && rest;) good = parse_item(strsep(&rest, ","), &items[count++]);
    const int rc = good ? mix_settle(items, count, out, why)
                        : xp_error_set(why, -EINVAL,
                                       "a mix is SIZE:WEIGHT,... with sizes up to 2G, as in "
                                       "64:70,4k:25,1M:5; not '%.80s'",
                                       text);
    free(items);
    free(copy);
    return rc;
}
