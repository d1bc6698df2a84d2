/* From records to plots: which make a line, and how it looks. */
#ifndef XPORT_TOOLS_REPORT_HTML_CHART_H
#define XPORT_TOOLS_REPORT_HTML_CHART_H

#include "tools/report/html/plot.h"
#include "tools/report/html/sheet.h"

#define CHART_POINTS_PER_RECORD 4

typedef struct chart {
    plot_axes axes;
    const char *along; /* the key that varies along a line: "size", or one that was swept */
    /* Writes the points of a line's record, and returns how many. `before` is NULL for the first.
     */
    size_t (*points)(const struct chart *self, const json_t *before, const json_t *record,
                     plot_point *out);
    estimate (*figure)(const json_t *record); /* for `points` to use */
} chart;

/* As many figures as the lines need, none if they have no point. Takes `title`. */
void chart_draw(sheet *page, const chart *kind, json_t *title, const json_t *records);

#endif
