/* Any bytes as a size table, or as a saved result that is then reported, judged and printed. */
#include "bench/base/mix.h"
#include "tests/fuzz/fuzz.h"
#include "tools/analysis/gate.h"
#include "tools/analysis/saved.h"
#include "tools/report/bundle.h"
#include "tools/report/formats.h"
#include "tools/report/gate.h"
#include "tools/report/html/page.h"

static void report(const text_list *paths, FILE *out) {
    xp_error why;
    json_t *bundle = bundle_load(paths, DOCUMENT_SKIMMED, &why);
    if (!bundle) return;
    print_bundle(bundle, out);
    print_bundle_csv(bundle, out);
    print_bundle_markdown(bundle, out);
    print_bundle_json(bundle, out);
    print_page(bundle, out);
    json_decref(bundle);
}

static void judge(const char *path, FILE *out) {
    xp_error why;
    json_t *document = document_load(path, &why);
    if (!document) return;
    json_t *regress = saved_judge(document, document, 0.1, 0.05);
    gate_conclude(regress);
    json_object_set_new(document, "regress", regress);
    print_gate(document, out);
    print_gate_markdown(document, out);
    print_gate_junit(document, out);
    json_decref(document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static size_mix mix;
    static FILE *nowhere;
    xp_error why;
    const char *path = fuzz_file(data, size);
    if (!size || data[0] != '{') {
        if (mix_read(path, &mix, &why) == 0) REQUIRE(mix.count > 0);
        return 0;
    }
    if (!nowhere) nowhere = fopen("/dev/null", "we");
    report(&(text_list){1 + size % 2, {path, path}}, nowhere);
    judge(path, nowhere);
    return 0;
}
