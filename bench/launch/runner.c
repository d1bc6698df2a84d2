#include "bench/launch/runner.h"

#include <errno.h>
#include <string.h>

#include "bench/agent/driver.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/spec.h"
#include "bench/launch/interrupt.h"
#include "bench/launch/record.h"
#include "core/error.h"

/* Cells that can share a launch. */
typedef struct span {
    size_t first;
    size_t end;
    wire_set wires;
} span;

int runner_init(runner *work, const run_plan *plan, xp_error *why) {
    if (plan->cell_count > CELLS_MAX) {
        return xp_error_set(why, -EINVAL, "%zu measurements are too many: the limit is %d",
                            plan->cell_count, CELLS_MAX);
    }
    for (size_t i = 0; i < plan->cell_count; i++) {
        const int rc = cell_check(&plan->cells[i], why);
        if (rc) return rc;
    }
    *work = (runner){
        .plan = *plan,
        .records = json_array(),
        .hosts = json_object(),
        .failures = json_array(),
        .unavailable = json_array(),
        .dropped = must_calloc(plan->cell_count, sizeof(bool)),
        .random = {0x330e, (unsigned short)plan->seed, (unsigned short)(plan->seed >> 16)},
    };
    for (size_t i = 0; i < plan->cell_count; i++) {
        json_array_append_new(work->records, record_new(&plan->cells[i]));
    }
    return 0;
}

void runner_free(runner *work) {
    json_decref(work->records);
    json_decref(work->hosts);
    json_decref(work->failures);
    json_decref(work->unavailable);
    free(work->dropped);
}

static bool is_absent(const launch *job) {
    const int code = job->crew.failure.error.code;
    return !strcmp(job->phase, "open") && (code == -ENOENT || code == -ELIBACC || code == -ENODEV);
}

static bool is_listed(const json_t *failures, const char *spec) {
    for (size_t i = 0; i < json_array_size(failures); i++) {
        if (text_is(json_array_get(failures, i), "transport", spec)) return true;
    }
    return false;
}

/* What a rank finds wrong in one cell, such as a size too large to pin, costs only that cell. A
 * rank that is lost, or cannot start, costs the row. Agents know no spec until they have started,
 * so a first start that fails would fail alike for every row with as many ranks. */
static void drop(runner *work, const launch *job, size_t index) {
    const run_plan *plan = &work->plan;
    const cell *what = &plan->cells[index];
    const bool measuring = !strcmp(job->phase, "measure");
    const bool cell_only =
        measuring && job->crew.failure.own && job->crew.failure.error.code != -EMEDIUMTYPE;
    const bool hopeless = work->rounds == 0 && !what->env && !strcmp(job->phase, "start");
    for (size_t i = 0; i < plan->cell_count; i++) {
        work->dropped[i] |= cell_only ? i == index : plan->cells[i].row == what->row;
        work->dropped[i] |= hopeless && plan->cells[i].params.ranks >= what->params.ranks;
    }
    json_t *failure = launch_failure(job);
    json_object_set_new(failure, "transport", spec_folded(what->spec));
    json_object_set_new(failure, "row", new_count(what->row));
    if (measuring) {
        json_object_set_new(failure, "pattern", json_string(what->traffic->name));
        json_object_set_new(failure, "size", new_count(what->size));
    }
    const bool excused = what->optional && work->rounds == 0 && is_absent(job);
    if (!excused || !is_listed(work->unavailable, get_text(failure, "transport"))) {
        json_array_append(excused ? work->unavailable : work->failures, failure);
    }
    if (!excused && plan->on_failure) plan->on_failure(plan->arg, failure);
    json_decref(failure);
}

/* Rank 0 of a two-rank pattern is the one that sends first. */
static void note_direction(json_t *record, const cell *what, const launch *job) {
    const char *from = get_text(json_array_get(job->placement, 0), "host");
    const char *to = get_text(json_array_get(job->placement, 1), "host");
    if (what->traffic->ranks_max != 2 || !(job->spans_hosts || strcmp(from, to) != 0)) return;
    json_object_update_new(
        record, json_pack("{ss ss ss}", "direction", what->reversed ? "reverse" : "forward", "from",
                          from, "to", to));
}

static int measure(runner *work, launch *job, size_t index) {
    const cell *what = &work->plan.cells[index];
    if (work->plan.on_step) work->plan.on_step(work->plan.arg, work, what);
    note_direction(json_array_get(work->records, index), what, job);
    const int rc = launch_measure(job, what);
    return rc ? rc
              : record_add_round(json_array_get(work->records, index), what, job, work->rounds);
}

/* Returns the cell after the last that it tried. */
static size_t run_launch(runner *work, span cells) {
    const run_plan *plan = &work->plan;
    launch job;
    size_t current = cells.first;
    int rc = launch_open(&job, plan->reach, &plan->cells[current], plan->timeout_ns, work->hosts);
    for (size_t i = cells.first; i < cells.end && !rc; i++) {
        if (work->dropped[i]) continue;
        current = i;
        rc = measure(work, &job, i);
    }
    if (!rc) rc = launch_close(&job, work->rounds == 0 && !job.crew.env);
    if (rc && !interrupt_signal()) drop(work, &job, current);
    launch_free(&job);
    return current + 1;
}

/* Fisher and Yates's shuffle, inside out. Returns how many it wrote. */
static size_t shuffled_spans(runner *work, span *out) {
    const cell *cells = work->plan.cells;
    size_t count = 0;
    for (size_t first = 0, end = 1; first < work->plan.cell_count; first = end++) {
        while (end < work->plan.cell_count && cells_share_launch(&cells[first], &cells[end])) end++;
        const size_t place = (size_t)(erand48(work->random) * (double)(count + 1));
        out[count++] = out[place];
        out[place] = (span){first, end, driver_for(cells[first].spec)->wires(cells[first].spec)};
    }
    return count;
}

/* Rows of one wire are compared round by round, so they run close together in time. */
static void run_wire(runner *work, span *spans, size_t count) {
    for (span *cells = spans; cells < spans + count; cells++) {
        while (cells->wires == spans->wires && cells->first < cells->end && !interrupt_signal()) {
            cells->first =
                work->dropped[cells->first] ? cells->first + 1 : run_launch(work, *cells);
        }
    }
}

bool runner_round(runner *work) {
    span *spans = must_calloc(work->plan.cell_count, sizeof *spans);
    const size_t count = shuffled_spans(work, spans);
    for (size_t i = 0; i < count && !interrupt_signal(); i++) {
        if (spans[i].first < spans[i].end) run_wire(work, spans + i, count - i);
    }
    free(spans);
    if (interrupt_signal()) return false;
    work->rounds++;
    return memchr(work->dropped, false, work->plan.cell_count) != NULL;
}
