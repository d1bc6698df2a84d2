/* A document's "regress", for people and for CI. Whatever text it holds stays text. */
#ifndef XPORT_TOOLS_REPORT_GATE_H
#define XPORT_TOOLS_REPORT_GATE_H

#include <jansson.h>
#include <stdio.h>

void print_gate(const json_t *document, FILE *out);
void print_gate_verdict(const json_t *document, FILE *out); /* its last line */
void print_gate_markdown(const json_t *document, FILE *out);
void print_gate_junit(const json_t *document, FILE *out);

#endif
