/* Lines on two axes, as SVG, with their key. */
#ifndef XPORT_TOOLS_REPORT_HTML_PLOT_H
#define XPORT_TOOLS_REPORT_HTML_PLOT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "tools/analysis/stats.h"

/* The style sheet has so many of each. */
#define PLOT_HUES 10
#define PLOT_DASHES 4

typedef struct plot_point {
    uint64_t at; /* a size, or an index into the plot's steps */
    estimate y;
    json_t *change;     /* or NULL: names a switch of protocol since the point before */
    uint64_t change_at; /* the size past which that happens; 0 if it is not known */
} plot_point;

typedef struct plot_line {
    const char *name;
    char remark[32];
    size_t hue;
    size_t dash;
    plot_point *points; /* from left to right, and all plot_takes() */
    size_t count;
} plot_line;

typedef struct plot_axes {
    const char *x_title;
    const char *y_title;
    const json_t *steps; /* names at even distances; NULL: sizes on a log axis */
    bool linear;         /* y starts at zero, and is otherwise on a log axis */
} plot_axes;

bool plot_takes(const plot_axes *axes, double y);

/* There is at least one line, and each has a point. */
void plot_draw(const plot_axes *axes, const plot_line *lines, size_t count, FILE *out);

#endif
