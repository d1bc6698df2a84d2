/* A host's entry in "hosts", as docs/results.md describes it. What cannot be read is null, and what
 * does not apply is left out. */
#ifndef XPORT_BENCH_ENVIRONMENT_ENVIRONMENT_H
#define XPORT_BENCH_ENVIRONMENT_ENVIRONMENT_H

#include <jansson.h>

/* This host, with each interface that has an address. Call it before the process is pinned. */
json_t *environment_survey(void);

/* The same without interfaces, from the /sys and /proc under `root`, which may be "". */
json_t *environment_read(const char *root);
void environment_add_interface(json_t *host, const char *root, const char *name);

/* What the libraries that are already loaded can tell, to be laid over the survey with
 * json_object_update_recursive(). It loads none. */
json_t *environment_of_libraries(void);

#endif
