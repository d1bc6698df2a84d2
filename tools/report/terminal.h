/* A result document, live or saved, for a terminal. */
#ifndef XPORT_TOOLS_REPORT_TERMINAL_H
#define XPORT_TOOLS_REPORT_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/report/grid.h"

/* All that the command which made it prints. */
void print_document(const json_t *document, FILE *out);

/* Whether that is the tables of its results and then print_remarks(): the notes and conclusions. */
bool is_plain_run(const json_t *document);
void print_remarks(const json_t *document, FILE *out);

/* One line for each of `records`, which are of one pattern. */
grid pattern_table(const json_t *records);

/* That for each pattern, each followed by print_ranks(). */
void print_results(const json_t *document, FILE *out);

/* A record's pairs, or its ranks' steps and the slow hosts; nothing if it has neither. */
void print_ranks(const json_t *record, FILE *out);
void print_slow_hosts(const json_t *record, FILE *out);

/* One line for each row, from the records that `xport compare` labels. */
void print_comparison(const json_t *document, FILE *out);

/* What attribute() added: the split, the fits and the verdict. Nothing if it added nothing. */
void print_attribution(const json_t *document, FILE *out);

/* What to know of the figures: each row's wire and placement, and what is missing. */
void print_notes(const json_t *document, FILE *out);

/* Says so, if a plain run has no results. */
void print_if_empty(const json_t *document, FILE *out);

void print_failure(const json_t *failure, FILE *out);

/* A sentence, folded to the terminal's usual width. */
void print_wrapped(const char *text, FILE *out);

#endif
