#include "tools/analysis/document.h"

#include <errno.h>
#include <stdlib.h>

#include "bench/base/json.h"
#include "bench/base/textfile.h"
#include "core/error.h"

static int check(const char *path, const json_t *document, xp_error *why) {
    const json_t *format = json_object_get(document, "format");
    const json_t *records = json_object_get(document, "results");
    if (json_integer_value(format) > DOCUMENT_FORMAT) {
        return xp_error_set(why, -EINVAL,
                            "%.200s is in format %lld, and this xport reads %d: upgrade it", path,
                            json_integer_value(format), DOCUMENT_FORMAT);
    }
    if (json_integer_value(format) != DOCUMENT_FORMAT || !json_is_array(records)) {
        return xp_error_set(why, -EINVAL, "%.200s is not a result file: save one with -o", path);
    }
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (*get_text(record, "pattern") && *get_text(record, "transport") &&
            json_is_integer(json_object_get(record, "size")) &&
            json_array_size(json_object_get(record, "rounds"))) {
            continue;
        }
        return xp_error_set(why, -EINVAL,
                            "%.200s: result %zu lacks its pattern, transport, size or rounds", path,
                            i + 1);
    }
    return 0;
}

json_t *document_load(const char *path, xp_error *why) {
    json_error_t error;
    char *text = textfile_read(path, DOCUMENT_MIB_MAX, why);
    if (!text) return NULL;
    json_t *document = json_loads(text, 0, &error);
    free(text);
    if (!document) {
        xp_error_set(why, -EINVAL, "%.150s, line %d: not a whole result file: %s", path, error.line,
                     error.text);
    } else if (check(path, document, why)) {
        json_decref(document);
        document = NULL;
    }
    return document;
}
