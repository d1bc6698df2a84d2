/* Hosts and settings side by side. What differs comes first, and is marked. */
#ifndef XPORT_TOOLS_REPORT_ENVIRONMENT_H
#define XPORT_TOOLS_REPORT_ENVIRONMENT_H

#include <stdbool.h>

#include "tools/report/markup.h"

/* The hosts of a bundle, those that are alike in one column, and then the settings that differ
 * between its files. Each table is printed only if it has a line. */
void print_environment(const json_t *bundle, bool differences_only, dialect kind, FILE *out);

#endif
