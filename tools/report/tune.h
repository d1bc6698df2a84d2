#ifndef XPORT_TOOLS_REPORT_TUNE_H
#define XPORT_TOOLS_REPORT_TUNE_H

#include <jansson.h>
#include <stdio.h>

/* A document's "tune", for a terminal. */
void print_tune(const json_t *document, FILE *out);
void print_tune_verdict(const json_t *document, FILE *out); /* its conclusion alone */

#endif
