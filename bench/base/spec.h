/* Editing a spec as text. The library checks the result. */
#ifndef XPORT_BENCH_BASE_SPEC_H
#define XPORT_BENCH_BASE_SPEC_H

#include <jansson.h>
#include <stdbool.h>

bool spec_has(const char *spec, const char *key);

/* A new string: `spec` with `key` set to `value`, in place of any value that it had. */
json_t *spec_with(const char *spec, const char *key, const char *value);

#endif
