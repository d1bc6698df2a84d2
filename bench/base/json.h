/* Members of JSON objects. Readers take NULL, or the wrong type, as absent. */
#ifndef XPORT_BENCH_BASE_JSON_H
#define XPORT_BENCH_BASE_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

const char *get_text(const json_t *object, const char *key); /* absent: "" */
uint64_t get_count(const json_t *object, const char *key);   /* absent or negative: 0 */
double get_real(const json_t *object, const char *key);      /* absent: NaN */
bool get_flag(const json_t *object, const char *key);
bool text_is(const json_t *object, const char *key, const char *text);

/* The object under `key`, which is added, empty, if it is absent. */
json_t *ensure_object(json_t *object, const char *key);

/* Whatever is not printable ASCII becomes '?'. NULL becomes null. */
json_t *new_text(const char *text);
json_t *new_count(uint64_t count);
/* NaN and the infinities, which stand for "not measured", become null. */
json_t *new_real(double value);

/* Copies those of `keys`, which end with NULL, that `object` has. */
json_t *new_excerpt(const json_t *object, const char *const *keys);

/* Takes `object`, and returns an array of its values. */
json_t *new_values(json_t *object);

#endif
