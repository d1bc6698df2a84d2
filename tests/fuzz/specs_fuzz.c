/* Any text as a spec, a flag's value or a mix. */
#include <string.h>

#include "bench/base/mix.h"
#include "bench/base/params.h"
#include "bench/base/spec.h"
#include "bench/base/wire.h"
#include "core/units.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const flag sizes_flag = {"sizes", FLAG_SIZES, .max = XP_MESSAGE_MAX};
    static size_mix mix;
    char *text = strndup((const char *)data, size);
    char written[XP_UNIT_TEXT_MAX];
    xp_error why;
    bench_params params;
    size_list sizes;
    uint64_t value = 0;
    uint64_t again = 0;
    REQUIRE(text);
    xp_check_spec(text, &why);
    wires_asked(text);
    json_decref(spec_with(text, "srq", "4"));
    if (xp_parse_size(text, &value))
        REQUIRE(xp_parse_size(xp_format_size(value, written), &again) && again == value);
    if (xp_parse_time(text, &value))
        REQUIRE(xp_parse_time(xp_format_time(value, written), &again) && again == value);
    for (const flag *row = param_flags; row->name; row++) flag_set(row, &params, text, &why);
    flag_set(&sizes_flag, &sizes, text, &why);
    if (mix_parse(text, &mix, &why) == 0) REQUIRE(mix.count > 0);
    free(text);
    return 0;
}
