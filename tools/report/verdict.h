#ifndef XPORT_TOOLS_REPORT_VERDICT_H
#define XPORT_TOOLS_REPORT_VERDICT_H

#include <jansson.h>
#include <stdio.h>

/* What a bundle comes to, a statement a line: each file's own conclusions, and who leads. */
void print_verdict(const json_t *bundle, FILE *out);

/* The latter alone: each pattern's best rows, at the size that most rows have. */
void print_leaders(const json_t *bundle, FILE *out);

#endif
