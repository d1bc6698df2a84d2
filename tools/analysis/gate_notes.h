/* What explains a gate's verdict. */
#ifndef XPORT_TOOLS_ANALYSIS_GATE_NOTES_H
#define XPORT_TOOLS_ANALYSIS_GATE_NOTES_H

#include <jansson.h>

/* Sets "paths" in an entry that has its figures, and adds to its "notes". */
void gate_add_notes(json_t *entry, const json_t *base, const json_t *changed);

#endif
