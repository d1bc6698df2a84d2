/* The page as it is being written: sections, which appear only if they get a figure. */
#ifndef XPORT_TOOLS_REPORT_HTML_SHEET_H
#define XPORT_TOOLS_REPORT_HTML_SHEET_H

#include <stdbool.h>

#include "tools/report/markup.h"

#define SECTION_FIGURES_MAX 24

typedef struct sheet {
    FILE *out;
    const json_t *files;
    json_t *patterns; /* the records by pattern */
    json_t *hues;     /* by the name of a line, so that it keeps its colour from chart to chart */
    const char *heading;
    const char *hint;
    size_t figures; /* that the section was offered */
} sheet;

/* `heading` and `hint` are HTML. */
void section_open(sheet *page, const char *heading, const char *hint);
void section_close(sheet *page);

/* Whether a figure was left out, as all that follow will be. */
bool section_overflows(const sheet *page);

/* The caveats that hold for any of a figure's rows, and for all. */
typedef struct caveat_tally {
    unsigned any;
    unsigned all;
} caveat_tally;

#define CAVEAT_TALLY_NEW ((caveat_tally){0, ~0U})

static inline void tally_add(caveat_tally *tally, unsigned caveats) {
    tally->any |= caveats;
    tally->all &= caveats;
}

/* Takes `title`. False, with nothing to draw or close, if the section is full. */
bool figure_open(sheet *page, json_t *title, caveat_tally caveats);
void figure_close(sheet *page);

/* Each fills its own sections. */
void draw_curves(sheet *page);    /* curves.c: against size */
void draw_splits(sheet *page);    /* splits.c */
void draw_tails(sheet *page);     /* curves.c */
void draw_sweeps(sheet *page);    /* curves.c */
void draw_heat_maps(sheet *page); /* heat_map.c */

extern const char page_style[];

#endif
