#include "bench/base/spec.h"

#include <string.h>
#include <strings.h>

/* Where the value of `key` starts, or NULL. */
static const char *find_value(const char *spec, const char *key) {
    const size_t len = strlen(key);
    for (const char *at = strchr(spec, ':'); at; at = strchr(at + 1, ',')) {
        if (strncasecmp(at + 1, key, len) == 0 && at[1 + len] == '=') return at + len + 2;
    }
    return NULL;
}

bool spec_has(const char *spec, const char *key) {
    return find_value(spec, key) != NULL;
}

json_t *spec_with(const char *spec, const char *key, const char *value) {
    const char *start = find_value(spec, key);
    json_t *text = NULL;
    if (start) {
        /* A value runs up to the comma before the next key. */
        const char *end = strchrnul(start, ',');
        while (*end && end[1 + strcspn(end + 1, ",=")] != '=') end = strchrnul(end + 1, ',');
        text = json_sprintf("%.*s%s%s", (int)(start - spec), spec, value, end);
    } else {
        text = json_sprintf("%s%c%s=%s", spec, strchr(spec, ':') ? ',' : ':', key, value);
    }
    return text ? text : json_string("\x7f"); /* not UTF-8, so no spec; this is refused as such */
}
