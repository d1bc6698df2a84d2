/* What the commands that measure have in common: their flags, progress, -o and the document. */
#ifndef XPORT_TOOLS_XPORT_CAMPAIGN_H
#define XPORT_TOOLS_XPORT_CAMPAIGN_H

#include <stdio.h>

#include "bench/launch/runner.h"
#include "tools/report/markup.h"
#include "tools/xport/command.h"
#include "tools/xport/reach.h"

typedef enum direction { DIRECTION_FORWARD, DIRECTION_REVERSE, DIRECTION_BOTH } direction;

/* Starts zeroed. */
typedef struct campaign {
    /* From campaign_flags, param_flags and reach_flags. */
    text_list specs;
    size_list sizes;
    uint64_t rounds;
    uint64_t seed;
    uint64_t timeout;
    uint64_t direction;
    uint64_t json;
    const char *output;
    bench_params params;
    reach way;
    uint64_t deep; /* from deep_flags */

    const char *command_name;
    /* Optional. Asked after each round; true ends the stage. The records are not yet summarised. */
    bool (*enough)(struct campaign *job, const runner *work);
    const char *stage; /* optional: saved in each record of the next campaign_run() */
    cell *cells;
    size_t cell_count;
    json_t *deep_specs; /* what those cells borrow */
    /* After campaign_run(): the results, to which a command may add. */
    json_t *document;

    char started[32];
    uint64_t checkpoint_ns; /* when -o may next be written */
    bool unsaved;           /* something was measured since it last was */
    bool shows_progress;
} campaign;

extern const flag campaign_flags[];

/* Add a row's cells one after another. */
void campaign_add(campaign *job, cell what);

/* Measures the cells and leaves `document`, or only says why it cannot and returns STATUS_USAGE.
 * Failures have been printed. It takes the cells away: add others, with rows of their own, and call
 * it again for a further stage, whose records and failures join the document. */
int campaign_run(campaign *job);

/* Writes the document to `path`, if there are both. Returns `status`, unless that fails. */
int campaign_write(const campaign *job, const char *path, printer *print, int status);

/* Saves and prints the document, frees all, and returns the final exit status. */
int campaign_finish(campaign *job, int status);

#endif
