/* Text in aligned columns. */
#ifndef XPORT_TOOLS_REPORT_GRID_H
#define XPORT_TOOLS_REPORT_GRID_H

#include <jansson.h>
#include <stdio.h>

#include "tools/analysis/stats.h"

#define GRID_COLUMNS_MAX 32

typedef struct grid {
    size_t labels; /* so many columns are flush left, and the rest flush right */
    json_t *rows;
} grid;

grid grid_new(size_t labels);
void grid_row(grid *table);
void grid_text(grid *table, const char *text);

/* Three significant digits of figure / unit, with the wider side of its interval; "-" for NaN. */
void grid_figure(grid *table, estimate figure, double unit);

/* Prints and frees it. A long first cell gets a line of its own. */
void grid_finish(grid *table, FILE *out);

#endif
