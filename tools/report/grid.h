/* A table of text, for a terminal, Markdown or HTML. */
#ifndef XPORT_TOOLS_REPORT_GRID_H
#define XPORT_TOOLS_REPORT_GRID_H

#include "tools/analysis/stats.h"
#include "tools/report/markup.h"

#define GRID_COLUMNS_MAX 80

typedef struct grid {
    size_t labels;  /* so many columns are flush left, and the rest flush right */
    size_t headers; /* so many rows are headings */
    size_t marked;  /* so many rows after those are highlighted, except on a terminal */
    json_t *rows;
} grid;

grid grid_new(size_t labels);
void grid_row(grid *table);
void grid_text(grid *table, const char *text);

/* Takes the JSON string. */
void grid_take(grid *table, json_t *text);

/* Starts a row with `texts`, which end with NULL. */
void grid_titles(grid *table, const char *const *texts);

/* Any JSON value; "-" for none. */
void grid_value(grid *table, const json_t *value);

/* Three significant digits of figure / unit, with the wider side of its interval; "-" for NaN. */
json_t *figure_text(estimate figure, double unit);
void grid_figure(grid *table, estimate figure, double unit);

/* Each prints and frees it. On a terminal, a long first cell gets a line of its own. */
void grid_finish(grid *table, FILE *out);
void grid_finish_as(grid *table, dialect kind, FILE *out);

#endif
