/* Any bytes as another benchmark's output. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tests/fuzz/fuzz.h"
#include "tools/import/import.h"

static size_t count_figure(const json_t *value) {
    if (value) REQUIRE(json_real_value(value) > 0 && isfinite(json_real_value(value)));
    return value != NULL;
}

static void check(const json_t *record) {
    const bool stream = strstr(get_text(record, "pattern"), "stream");
    size_t figures = count_figure(json_object_get(record, "bytes_per_s")) +
                     count_figure(json_object_get(record, "messages_per_s"));
    const char *key;
    const json_t *value;
    json_object_foreach(json_object_get(record, "latency_us"), key, value) {
        REQUIRE(!stream);
        figures += count_figure(value);
    }
    REQUIRE(figures > 0 && json_is_integer(json_object_get(record, "size")));
    REQUIRE(*get_text(record, "transport") && *get_text(record, "tool"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = must(strndup((const char *)data, size));
    xp_error why = {0};
    json_t *document = import_text("pasted", text, &why);
    free(text);
    if (!document) {
        REQUIRE(why.code == -EINVAL && strncmp(why.text, "pasted, line ", 13) == 0);
        for (const char *at = why.text; *at; at++) REQUIRE(*at >= ' ' && *at <= '~');
        return 0;
    }
    const json_t *results = json_object_get(document, "results");
    REQUIRE(json_array_size(results) > 0);
    uint64_t row = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *record = json_array_get(results, i);
        check(record);
        REQUIRE(get_count(record, "row") == row || (i && get_count(record, "row") == row + 1));
        row = get_count(record, "row");
    }
    json_decref(document);
    return 0;
}
