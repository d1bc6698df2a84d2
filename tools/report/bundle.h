/* Several files as one: {"files": [documents], "results": [all their records]}. Each document and
 * each record has the short name of its "file". */
#ifndef XPORT_TOOLS_REPORT_BUNDLE_H
#define XPORT_TOOLS_REPORT_BUNDLE_H

#include "bench/base/flags.h"
#include "tools/analysis/document.h"

/* Of our results or other tools' text; or NULL with -EINVAL and the reason. */
json_t *bundle_load(const text_list *paths, document_depth depth, xp_error *why);

/* A new object of arrays: the records by pattern. Those of several files are in order of size. */
json_t *bundle_patterns(const json_t *bundle);

/* One document, which bundle_load() reads back. */
void print_bundle_json(const json_t *bundle, FILE *out);

#endif
