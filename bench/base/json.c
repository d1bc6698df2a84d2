#include "bench/base/json.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "bench/base/must.h"

const char *get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t get_count(const json_t *object, const char *key) {
    const json_int_t value = json_integer_value(json_object_get(object, key));
    return value > 0 ? (uint64_t)value : 0;
}

double get_real(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

bool get_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

bool text_is(const json_t *object, const char *key, const char *text) {
    return strcmp(get_text(object, key), text) == 0;
}

json_t *ensure_object(json_t *object, const char *key) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *new_text(const char *text) {
    if (!text) return json_null();
    char *copy = must(strdup(text));
    for (char *at = copy; *at; at++) {
        if (!isprint((unsigned char)*at)) *at = '?';
    }
    json_t *value = json_string(copy);
    free(copy);
    return value;
}

json_t *new_count(uint64_t count) {
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *new_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *new_excerpt(const json_t *object, const char *const *keys) {
    json_t *excerpt = json_object();
    for (; *keys; keys++) {
        json_t *value = json_object_get(object, *keys);
        if (value) json_object_set(excerpt, *keys, value);
    }
    return excerpt;
}

json_t *new_values(json_t *object) {
    json_t *values = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_array_append(values, json_object_iter_value(at));
    }
    json_decref(object);
    return values;
}
