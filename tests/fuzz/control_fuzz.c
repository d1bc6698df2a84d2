/* Any bytes on the control channel, and any message as a plan or as an agent's result. */
#include <fcntl.h>

#include "bench/base/channel.h"
#include "bench/base/params.h"
#include "bench/measure/counters.h"
#include "bench/measure/deck.h"
#include "bench/measure/histogram.h"
#include "tests/fuzz/fuzz.h"

static void use(json_t *message) {
    static histogram trips;
    bench_params params;
    deck cards = {0};
    flags_load(param_flags, &params, json_object_get(message, "params"), NULL);
    deck_load(&cards, json_object_get(message, "mix"), NULL);
    deck_free(&cards);
    trips = (histogram){0};
    if (histogram_merge(&trips, json_object_get(message, "round_trips")))
        histogram_quantile(&trips, 0.5);
    json_t *sums = json_object();
    for (int rank = 0; rank < 2; rank++) {
        counters_join(sums, json_object_get(message, "counters"),
                      json_object_get(message, "counter_kinds"), JOIN_RANK);
    }
    json_decref(sums);
    json_decref(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    channel line;
    json_t *message = json_loadb((const char *)data, size, 0, NULL);
    if (message) use(message);
    const int fd = open(fuzz_file(data, size), O_RDONLY);
    channel_open(&line, fd, fd);
    line.banner_left = 16;
    while (channel_receive(&line, &message, NULL) == 0) use(message);
    channel_close(&line);
    return 0;
}
