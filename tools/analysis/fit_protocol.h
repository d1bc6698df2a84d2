/* Which protocol carried a record's messages, and what switches between two sizes. */
#ifndef XPORT_TOOLS_ANALYSIS_FIT_PROTOCOL_H
#define XPORT_TOOLS_ANALYSIS_FIT_PROTOCOL_H

#include <jansson.h>

/* These take pingpong records, as a stream's counters include its acknowledgements. */
const char *protocol_of(const json_t *record);

/* A new string that names the switch between two sizes of one row, or NULL if none is known. */
json_t *protocol_switch(const json_t *below, const json_t *above);

#endif
