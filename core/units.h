/* Quantities as people type them, shared by specs and the command line. */
#ifndef XPORT_CORE_UNITS_H
#define XPORT_CORE_UNITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XP_UNIT_TEXT_MAX 32

/* Each returns false, leaving `out` alone, for text that is empty, negative or overflows. */
bool xp_parse_count(const char *text, uint64_t *out);   /* 256 */
bool xp_parse_size(const char *text, uint64_t *out);    /* 8, 8B, 4k, 4K, 4KiB, 1.5M: binary */
bool xp_parse_time(const char *text, uint64_t *out_ns); /* 640us, 0.5ms, 10s, 2min; bare 0 */
bool xp_parse_switch(const char *text, bool *out);      /* on, 1, true, yes, y and opposites */

/* Write exact text that the parsers above read back ("4k", "640us"), and return `out`. */
const char *xp_format_size(uint64_t bytes, char out[XP_UNIT_TEXT_MAX]);
const char *xp_format_time(uint64_t ns, char out[XP_UNIT_TEXT_MAX]);

/* How many edits turn one word into the other, ignoring case: for "did you mean". */
size_t xp_edit_distance(const char *a, const char *b);

#endif
