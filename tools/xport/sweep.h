/* --sweep KEY=A,B,C: one cell becomes one for each combination of values. */
#ifndef XPORT_TOOLS_XPORT_SWEEP_H
#define XPORT_TOOLS_XPORT_SWEEP_H

#include "bench/base/flags.h"
#include "bench/launch/cell.h"

#define SWEEP_AXES_MAX 8

/* Starts zeroed. */
typedef struct sweep {
    text_list given; /* from sweep_flags */
    struct sweep_axis {
        char *key;             /* owned; `values` point into it */
        const flag *parameter; /* NULL: a key of the spec */
        text_list values;
    } axes[SWEEP_AXES_MAX];
    size_t axis_count;
    size_t points;
    json_t *kept; /* what the cells borrow */
} sweep;

extern const flag sweep_flags[];

int sweep_parse(sweep *self, xp_error *why);

/* Applies combination number `point` to `what`. */
int sweep_apply(sweep *self, size_t point, cell *what, xp_error *why);

void sweep_free(sweep *self);

#endif
