#include "bench/measure/histogram.h"

#include <math.h>
#include <sys/param.h>

#include "bench/base/json.h"

uint64_t histogram_samples_needed(double quantile) {
    return (uint64_t)ceil(log(0.05) / log(quantile));
}

static double bucket_middle(uint64_t bucket) {
    const uint64_t shift = MAX(bucket >> HISTOGRAM_FINE_BITS, 1) - 1;
    const uint64_t low = (bucket - (shift << HISTOGRAM_FINE_BITS)) << shift;
    return (double)low + (double)((UINT64_C(1) << shift) - 1) / 2;
}

double histogram_quantile(const histogram *samples, double quantile) {
    if (samples->count < histogram_samples_needed(quantile)) return NAN;
    const uint64_t rank = (uint64_t)ceil(quantile * (double)samples->count);
    uint64_t seen = 0;
    for (uint64_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        seen += samples->buckets[bucket];
        if (seen >= rank) return fmin(bucket_middle(bucket), (double)samples->max);
    }
    return NAN;
}

json_t *histogram_save(const histogram *samples) {
    json_t *pairs = json_array();
    for (uint64_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!samples->buckets[bucket]) continue;
        json_array_append_new(pairs, new_count(bucket));
        json_array_append_new(pairs, new_count(samples->buckets[bucket]));
    }
    return json_pack("{so so so}", "sum", new_count(samples->sum), "max", new_count(samples->max),
                     "buckets", pairs);
}

bool histogram_merge(histogram *samples, const json_t *saved) {
    const json_t *pairs = json_object_get(saved, "buckets");
    for (size_t i = 0; i < json_array_size(pairs); i += 2) {
        const json_int_t bucket = json_integer_value(json_array_get(pairs, i));
        const json_int_t count = json_integer_value(json_array_get(pairs, i + 1));
        if (bucket < 0 || bucket >= HISTOGRAM_BUCKETS || count <= 0) return false;
        samples->buckets[bucket] += (uint64_t)count;
        samples->count += (uint64_t)count;
    }
    samples->sum += get_count(saved, "sum");
    samples->max = MAX(samples->max, get_count(saved, "max"));
    return json_is_array(pairs);
}
