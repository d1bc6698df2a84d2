#ifndef XPORT_TOOLS_ANALYSIS_DOCUMENT_H
#define XPORT_TOOLS_ANALYSIS_DOCUMENT_H

#include <jansson.h>

#include "core/xport.h"

#define DOCUMENT_FORMAT 1
#define DOCUMENT_MIB_MAX 512

/* Skimmed, a record's "rounds" is their number, and the file is read four times as fast. */
typedef enum document_depth { DOCUMENT_WHOLE, DOCUMENT_SKIMMED } document_depth;

/* What any command saved, from the `text` of `path`; or NULL with -EINVAL and the reason. */
json_t *document_parse(const char *path, const char *text, document_depth depth, xp_error *why);

/* The same from a file, whole, and only if it holds results with their rounds. */
json_t *document_load(const char *path, xp_error *why);

/* How many a record has, whole or skimmed. NaN if it does not say. */
double record_rounds(const json_t *record);

/* The last of some results or failures that has the "row" of `like`, or NULL. */
const json_t *last_of_row(const json_t *entries, const json_t *like);

void document_print(const json_t *document, FILE *out);

#endif
