/* Reading and editing a spec as text. As in the library, which checks the result, neither case nor
 * blanks around a name matter, and a key of ucx may begin with "UCX_". */
#ifndef XPORT_BENCH_BASE_SPEC_H
#define XPORT_BENCH_BASE_SPEC_H

#include <jansson.h>
#include <stdbool.h>

bool spec_is(const char *spec, const char *backend);
bool spec_is_floor(const char *spec);

/* A new string: `spec` as records spell it. The backend, and all of a floor, is in lower case. */
json_t *spec_folded(const char *spec);

/* Whether two keys would name one setting in `spec`. */
bool spec_same_key(const char *spec, const char *a, const char *b);

bool spec_has(const char *spec, const char *key);

/* A new string: `spec` with `key` set to `value`, in place of any value that it had. */
json_t *spec_with(const char *spec, const char *key, const char *value);

#endif
