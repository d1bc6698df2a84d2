#ifndef XPORT_TOOLS_REPORT_HTML_PAGE_H
#define XPORT_TOOLS_REPORT_HTML_PAGE_H

#include <jansson.h>
#include <stdio.h>

/* A bundle as one HTML page, which has no script and loads nothing. */
void print_page(const json_t *bundle, FILE *out);

#endif
