#include "tools/xport/campaign.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/json.h"
#include "bench/launch/interrupt.h"
#include "bench/launch/limits.h"
#include "bench/measure/buffers.h"
#include "core/error.h"
#include "core/units.h"
#include "tools/analysis/document.h"
#include "tools/analysis/findings.h"
#include "tools/analysis/summary.h"
#include "tools/report/outfile.h"
#include "tools/report/terminal.h"
#include "tools/xport/deep.h"

#define FIELD(name) offsetof(campaign, name)
#define CLEAR_LINE "\r\033[K"
#define SIGNAL_STATUS 128

/* Saving -o as the run goes takes at most one part in so many of its time. */
#define CHECKPOINT_SHARE 50
#define CHECKPOINT_GAP_NS (250 * XP_MILLISECOND)

static const char *const directions[] = {"forward", "reverse", "both", NULL};

const flag campaign_flags[] = {
    {"transport", FLAG_TEXTS, FIELD(specs), NULL, "a row: BACKEND[:key=value,...]; repeats",
     .value_name = "SPEC", .letter = "t"},
    {"sizes", FLAG_SIZES, FIELD(sizes), NULL, "message sizes: 8,64k, or doubling as 0..4M",
     .max = XP_MESSAGE_MAX},
    {"rounds", FLAG_COUNT, FIELD(rounds), "7", "launches of each row", .min = 1, .max = 10000},
    {"seed", FLAG_COUNT, FIELD(seed), "auto", "of the order of rows", .max = UINT32_MAX},
    {"timeout", FLAG_TIME, FIELD(timeout), "10s", "fail within so long of the last progress",
     .min = 100 * XP_MILLISECOND, .max = XP_SECOND * 24 * 3600},
    {"direction", FLAG_CHOICE, FIELD(direction), "forward", "forward: the first host sends",
     .choices = directions},
    {"json", FLAG_SWITCH, FIELD(json), "off", .help = "print one JSON document, not a table"},
    {"output", FLAG_TEXT, FIELD(output), NULL, "save that document", .value_name = "FILE",
     .letter = "o"},
    {0},
};

void campaign_add(campaign *job, cell what) {
    /* One more than the limit is enough for the runner to refuse. */
    if (!job->cells) job->cells = must_calloc(CELLS_MAX + 1, sizeof *job->cells);
    if (job->cell_count <= CELLS_MAX) job->cells[job->cell_count++] = what;
}

/* Follows each row with its reverse. */
static void add_reverse_rows(campaign *job) {
    cell *given = job->cells;
    const size_t count = job->cell_count;
    job->cells = NULL;
    job->cell_count = 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && given[end].row == given[first].row) end++;
        for (size_t turn = 0; turn < 2; turn++) {
            for (size_t i = first; i < end; i++) {
                cell what = given[i];
                what.row = 2 * what.row + turn;
                what.reversed = turn;
                campaign_add(job, what);
            }
        }
    }
    free(given);
}

/* Ranks on other hosts check for themselves. */
static int check_memory(const campaign *job, xp_error *why) {
    if (job->way.chosen != &job->way.local.base) return 0;
    for (const cell *what = job->cells; what < job->cells + job->cell_count; what++) {
        const bench_params *params = &what->params;
        const size_t bytes = buffers_bytes((buffer_policy)params->buffers, what->size,
                                           params->touch || params->verify);
        if (buffers_check_room(params->ranks, bytes, why)) return -EINVAL;
    }
    return 0;
}

/* Settles what depends on the hosts. */
static int place_cells(campaign *job, xp_error *why) {
    const uint32_t hosts = job->way.chosen->host_count;
    for (cell *what = job->cells; what < job->cells + job->cell_count; what++) {
        if (what->params.ranks == FLAG_AUTO && job->way.hosts && hosts > 1) {
            what->params.ranks = MIN(hosts, what->traffic->ranks_max);
        }
        what->params = pattern_settle(what->traffic, what->params, hosts);
    }
    const bool turned = job->direction != DIRECTION_FORWARD;
    if (turned && (job->way.chosen == &job->way.local.base || hosts == 1)) {
        return xp_error_set(why, -EINVAL, "--direction needs two hosts");
    }
    for (cell *what = job->cells; what < job->cells + job->cell_count; what++) {
        if (turned && what->traffic->ranks_max != 2) {
            return xp_error_set(why, -EINVAL, "--direction is for two-rank patterns, not %s",
                                what->traffic->name);
        }
        what->reversed = turned;
    }
    if (job->direction == DIRECTION_BOTH) add_reverse_rows(job);
    return check_memory(job, why);
}

/* A shallow copy of what the stages before left under `key`, or else `empty`, which it takes. */
static json_t *earlier(const campaign *job, const char *key, json_t *empty) {
    if (!job->document) return empty;
    json_decref(empty);
    return json_copy(json_object_get(job->document, key));
}

static json_t *make_document(const campaign *job, const runner *work, bool complete) {
    json_t *results = earlier(job, "results", json_array());
    size_t index = 0;
    json_t *record = NULL;
    json_array_foreach(work->records, index, record) {
        if (!json_array_size(json_object_get(record, "rounds"))) continue;
        if (job->stage) json_object_set_new(record, "stage", json_string(job->stage));
        summarise(record);
        json_array_append(results, record);
    }
    json_t *failures = earlier(job, "failures", json_array());
    json_t *unavailable = earlier(job, "unavailable", json_array());
    json_t *hosts = earlier(job, "hosts", json_object());
    json_array_extend(failures, work->failures);
    json_array_extend(unavailable, work->unavailable);
    json_object_update_missing(hosts, work->hosts);
    complete = complete && (!job->document || get_flag(job->document, "complete"));
    return json_pack("{si ss ss ss sb so so so so so so}", "format", DOCUMENT_FORMAT, "version",
                     xp_version(), "command", job->command_name, "started", job->started,
                     "complete", complete, "rounds", new_count(job->rounds), "seed",
                     new_count(job->seed), "failures", failures, "unavailable", unavailable,
                     "hosts", hosts, "results", results);
}

/* A run with nothing to show leaves an earlier file alone. */
static bool is_worth_saving(const char *path, const json_t *document) {
    const json_t *results = json_object_get(document, "results");
    return !results || json_array_size(results) || access(path, F_OK) || outfile_is_stream(path);
}

/* For a coordinator that is killed outright. It saves early if the next chance is `ahead_ns` away,
 * and that is too late. An error will come again when the run ends. */
static void checkpoint(campaign *job, const runner *work, uint64_t ahead_ns) {
    if (!job->output || !job->unsaved || clock_now() + ahead_ns < job->checkpoint_ns ||
        outfile_is_stream(job->output)) {
        return;
    }
    /* The processor's time, since one stall of the disk must not put off the next save. */
    const uint64_t start = xp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    json_t *document = make_document(job, work, false);
    if (is_worth_saving(job->output, document))
        outfile_write(job->output, document_print, document, (patience){0}, NULL);
    json_decref(document);
    const uint64_t cost = xp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    job->checkpoint_ns = clock_now() + MAX(CHECKPOINT_SHARE * cost, CHECKPOINT_GAP_NS);
    job->unsaved = false;
}

static void on_step(void *arg, const runner *work, const cell *next) {
    campaign *job = arg;
    const bench_params params = params_settle(next->params, false);
    checkpoint(job, work, params.time + params.warmup);
    job->unsaved = true;
    if (!job->shows_progress) return;
    char size[XP_UNIT_TEXT_MAX];
    fprintf(stderr, CLEAR_LINE "round %" PRIu64 " of %" PRIu64 ": %.32s, %s %s", work->rounds + 1,
            job->rounds, next->spec, next->traffic->name, xp_format_size(next->size, size));
}

static void on_failure(void *arg, const json_t *failure) {
    const campaign *job = arg;
    if (job->shows_progress) fputs(CLEAR_LINE, stderr);
    print_failure(failure, stderr);
}

static void prepare_process(campaign *job) {
    process_allow_descriptors();
    signal(SIGPIPE, SIG_IGN);
    interrupt_catch();
    const time_t now = time(NULL);
    strftime(job->started, sizeof job->started, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    job->shows_progress = isatty(STDERR_FILENO);
}

static int status_of(const runner *work) {
    if (interrupt_signal()) return complain(SIGNAL_STATUS + interrupt_signal(), "interrupted");
    int status = STATUS_FINE;
    /* Some keys, and the address, can be checked only where they are used. */
    for (size_t i = 0; i < json_array_size(work->failures) && status != STATUS_FAILED; i++) {
        const json_t *failure = json_array_get(work->failures, i);
        const bool bad_input =
            get_count(failure, "errno") == EINVAL && !strcmp(get_text(failure, "phase"), "open");
        status = bad_input ? STATUS_USAGE : STATUS_FAILED;
    }
    return status;
}

int campaign_run(campaign *job) {
    if (job->seed == FLAG_AUTO) job->seed = (uint32_t)clock_now();
    xp_error why;
    int rc = job->document ? 0 : reach_open(&job->way, job->timeout, &why);
    if (!rc) rc = place_cells(job, &why);
    if (rc) return complain(rc == -EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s", why.text);
    if (job->deep) deep_add_cells(job);
    const uint64_t seed = job->seed + json_array_size(json_object_get(job->document, "results"));
    const run_plan plan = {job->cells,   job->cell_count, job->way.chosen, seed,
                           job->timeout, on_step,         on_failure,      job};
    runner work;
    if ((job->output && outfile_check(job->output, &why)) || runner_init(&work, &plan, &why)) {
        return complain(STATUS_USAGE, "%s", why.text);
    }
    if (!job->document) prepare_process(job);
    while (work.rounds < job->rounds && runner_round(&work)) {
        checkpoint(job, &work, 0);
        if (job->enough && job->enough(job, &work)) break;
    }
    if (job->shows_progress) fputs(CLEAR_LINE, stderr);
    const int status = status_of(&work);
    json_t *document = make_document(job, &work, status == STATUS_FINE);
    if (job->document) json_object_update_missing(document, job->document); /* a command's keys */
    json_decref(job->document);
    job->document = document;
    json_object_set_new(job->document, "findings", findings_of(job->document));
    runner_free(&work);
    job->cell_count = 0;
    return status;
}

int campaign_write(const campaign *job, const char *path, printer *print, int status) {
    const patience limit = {job->timeout, interrupt_signal};
    xp_error why;
    if (!path || !job->document || !outfile_write(path, print, job->document, limit, &why))
        return status;
    return complain(interrupt_signal() ? SIGNAL_STATUS + interrupt_signal() : STATUS_FAILED, "%s",
                    why.text);
}

int campaign_finish(campaign *job, int status) {
    if (job->output && is_worth_saving(job->output, job->document))
        status = campaign_write(job, job->output, document_print, status);
    interrupt_release(); /* stdout may block */
    if (job->document && job->json) {
        document_print(job->document, stdout);
    } else if (job->document) {
        print_document(job->document, stdout);
    }
    json_decref(job->document);
    json_decref(job->deep_specs);
    free(job->cells);
    reach_close(&job->way);
    return status;
}
