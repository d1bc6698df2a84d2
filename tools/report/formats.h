/* A bundle of files, as text in each format. */
#ifndef XPORT_TOOLS_REPORT_FORMATS_H
#define XPORT_TOOLS_REPORT_FORMATS_H

#include "tools/report/grid.h"

void print_bundle(const json_t *bundle, FILE *out); /* for a terminal */
void print_bundle_markdown(const json_t *bundle, FILE *out);
void print_bundle_csv(const json_t *bundle, FILE *out);

/* A table for each pattern. */
void print_pattern_tables(const json_t *bundle, dialect kind, FILE *out);

/* All that a file of the bundle says besides the tables of its results. */
void print_details(const json_t *document, FILE *out);

#endif
