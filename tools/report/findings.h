/* The findings, and the measurements that `compare --deep` adds, for a terminal. */
#ifndef XPORT_TOOLS_REPORT_FINDINGS_H
#define XPORT_TOOLS_REPORT_FINDINGS_H

#include <jansson.h>
#include <stdio.h>

/* A new, shallow copy for the other tables and notes. */
json_t *without_deep(const json_t *document);

/* Each prints nothing if it has nothing to show. */
void print_deep(const json_t *document, FILE *out);
void print_findings(const json_t *document, FILE *out);

#endif
