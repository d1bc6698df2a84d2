#include "bench/base/spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/base/must.h"

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " ");
}

static bool begins(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the names that begin these texts are the same. */
static bool same_name(const char *a, const char *b) {
    const size_t len = strcspn(a, " :=,");
    return len == strcspn(b, " :=,") && strncasecmp(a, b, len) == 0;
}

bool spec_is(const char *spec, const char *backend) {
    return same_name(skip_blanks(spec), backend);
}

bool spec_is_floor(const char *spec) {
    return begins(spec, "floor");
}

/* What is not UTF-8 is no spec, and its stand-in is refused as such. */
static json_t *or_refused(json_t *text) {
    return text ? text : json_string("\x7f");
}

json_t *spec_folded(const char *spec) {
    char *copy = must(strdup(skip_blanks(spec)));
    const size_t len = spec_is_floor(copy) ? strlen(copy) : strcspn(copy, ":");
    for (size_t i = 0; i < len; i++) copy[i] = (char)tolower((unsigned char)copy[i]);
    json_t *text = json_string(copy);
    free(copy);
    return or_refused(text);
}

static const char *bare_key(const char *spec, const char *key) {
    key = skip_blanks(key);
    return spec_is(spec, "ucx") && begins(key, "UCX_") ? key + strlen("UCX_") : key;
}

bool spec_same_key(const char *spec, const char *a, const char *b) {
    return same_name(bare_key(spec, a), bare_key(spec, b));
}

static bool is_setting(const char *text) {
    return text[strcspn(text, ",=")] == '=';
}

/* Where `key`=value starts, or NULL. */
static const char *find_setting(const char *spec, const char *key) {
    for (const char *at = strchr(spec, ':'); at; at = strchr(at + 1, ',')) {
        if (is_setting(at + 1) && spec_same_key(spec, at + 1, key)) return at + 1;
    }
    return NULL;
}

bool spec_has(const char *spec, const char *key) {
    return find_setting(spec, key) != NULL;
}

json_t *spec_with(const char *spec, const char *key, const char *value) {
    const char *start = find_setting(spec, key);
    if (!start) {
        return or_refused(
            json_sprintf("%s%c%s=%s", spec, strchr(spec, ':') ? ',' : ':', key, value));
    }
    /* A value runs up to the comma before the next key. */
    const char *end = strchrnul(start, ',');
    while (*end && !is_setting(end + 1)) end = strchrnul(end + 1, ',');
    return or_refused(json_sprintf("%.*s%s=%s%s", (int)(start - spec), spec, key, value, end));
}
