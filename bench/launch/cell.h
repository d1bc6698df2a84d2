/* A cell is one thing to measure, and gives one result record. */
#ifndef XPORT_BENCH_LAUNCH_CELL_H
#define XPORT_BENCH_LAUNCH_CELL_H

#include "bench/patterns/pattern.h"

typedef struct cell {
    size_t row; /* cells of one row have one spec and environment; two rows may be alike */
    const char *spec;
    json_t *env; /* borrowed; NULL, or strings to add to the agents' environment */
    const pattern *traffic;
    uint64_t size;
    json_t *mix; /* borrowed; NULL, or a deck_plan(), whose mean is `size` */
    bench_params params;
    json_t *sweep;     /* borrowed; NULL, or the swept keys and their values here */
    const char *label; /* optional: what the cell is for, saved in its record */
    bool optional;     /* a missing plugin, library or device is then no failure */
    bool reversed;     /* its two ranks change places */
} cell;

/* 0, or -EINVAL if no agent could run it. */
int cell_check(const cell *what, xp_error *why);

bool cells_share_launch(const cell *a, const cell *b);

#endif
