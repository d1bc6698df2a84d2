#include "tools/report/terminal.h"

#include <string.h>

#include "bench/base/json.h"
#include "tools/report/advice.h"
#include "tools/report/doctor.h"
#include "tools/report/findings.h"
#include "tools/report/gate.h"
#include "tools/report/tune.h"

#define LINE_WIDTH 100

void print_wrapped(const char *text, FILE *out) {
    for (const char *indent = ""; *text; indent = "  ") {
        size_t length = strlen(text);
        if (length > LINE_WIDTH - strlen(indent)) {
            const char *space = memrchr(text, ' ', LINE_WIDTH - strlen(indent) + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        fprintf(out, "%s%.*s\n", indent, (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

bool is_plain_run(const json_t *document) {
    return !json_object_get(document, "regress") && !json_object_get(document, "tune") &&
           !json_object_get(document, "advice") && !json_object_get(document, "problems");
}

void print_remarks(const json_t *document, FILE *out) {
    json_t *usual = without_deep(document);
    print_notes(usual, out);
    json_decref(usual);
    print_deep(document, out);
    print_findings(document, out);
    print_attribution(document, out);
}

static void print_run(const json_t *document, FILE *out) {
    json_t *usual = without_deep(document);
    const json_t *first = json_array_get(json_object_get(usual, "results"), 0);
    (*get_text(first, "label") ? print_comparison : print_results)(usual, out);
    json_decref(usual);
    print_remarks(document, out);
}

void print_document(const json_t *document, FILE *out) {
    if (is_plain_run(document)) {
        print_run(document, out);
    } else if (json_object_get(document, "regress")) {
        print_gate(document, out);
    } else if (json_object_get(document, "tune")) {
        print_tune(document, out);
    } else if (json_object_get(document, "advice")) {
        print_ranking(document, out);
        print_remarks(document, out);
        fputc('\n', out);
        print_advice(document, out);
    } else {
        print_doctor(document, out);
    }
}
