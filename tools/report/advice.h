/* What advice_of() found, for a terminal. */
#ifndef XPORT_TOOLS_REPORT_ADVICE_H
#define XPORT_TOOLS_REPORT_ADVICE_H

#include <jansson.h>
#include <stdio.h>

/* The traffic, and a table of the candidates. */
void print_ranking(const json_t *document, FILE *out);

/* The conclusion. Its last line is for a shell. */
void print_advice(const json_t *document, FILE *out);

#endif
