/* Any bytes as a size table, or as a saved result that is then judged and printed. */
#include "bench/base/mix.h"
#include "tests/fuzz/fuzz.h"
#include "tools/analysis/document.h"
#include "tools/analysis/gate.h"
#include "tools/analysis/saved.h"
#include "tools/report/gate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static size_mix mix;
    static FILE *nowhere;
    xp_error why;
    const char *path = fuzz_file(data, size);
    if (!size || data[0] != '{') {
        if (mix_read(path, &mix, &why) == 0) REQUIRE(mix.count > 0);
        return 0;
    }
    json_t *document = document_load(path, &why);
    if (!document) return 0;
    if (!nowhere) nowhere = fopen("/dev/null", "we");
    json_t *regress = saved_judge(document, document, 0.1, 0.05);
    gate_conclude(regress);
    json_object_set_new(document, "regress", regress);
    print_gate(document, nowhere);
    print_gate_markdown(document, nowhere);
    print_gate_junit(document, nowhere);
    json_decref(document);
    return 0;
}
