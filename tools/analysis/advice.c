#include "tools/analysis/advice.h"

#include <stdlib.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/document.h"
#include "tools/analysis/summary.h"

/* A smaller difference is a tie, however sure. */
#define TIE_RATIO 1.03
/* A tie that leaves room for more than this is loose: more rounds may break it. */
#define LOOSE_RATIO 1.1

static const struct {
    const char *name;
    metric judged;
} goals[] = {
    [GOAL_LATENCY] = {"latency", METRIC_MEAN},
    [GOAL_TAIL] = {"tail", METRIC_P99},
    [GOAL_THROUGHPUT] = {"throughput", METRIC_MESSAGES},
    [GOAL_CPU] = {"cpu", METRIC_CPU},
};

/* Speed orders candidates only within one of these. */
typedef enum standing { STANDING_REAL, STANDING_EMULATED, STANDING_BARRED } standing;

typedef struct candidate {
    const json_t *record;
    standing tier;
    const char *barred; /* why */
} candidate;

typedef struct contest {
    metric judged;
    candidate *field;
    size_t count;
} contest;

bool on_emulated_device(const json_t *row) {
    return get_flag(row, "emulated") && text_is(row, "wire", "rdma");
}

static candidate admit(const json_t *document, const json_t *record, metric judged, bool crosses) {
    candidate one = {record, STANDING_BARRED, NULL};
    if (crosses && text_is(record, "wire", "shm")) {
        one.barred = "shared memory does not reach across hosts";
    } else if (last_of_row(json_object_get(document, "failures"), record)) {
        one.barred = "it failed during the run";
    } else if (!(metric_value(record, judged) > 0)) {
        one.barred = "too few samples for this figure";
    } else {
        one.tier = on_emulated_device(record) ? STANDING_EMULATED : STANDING_REAL;
    }
    return one;
}

/* How many times worse `a` is than `b`. A row's rounds count up from 0 until it fails, so they pair
 * by position. The interval allows for every pair of the field, since the data picks the leader. */
static estimate times_worse(const contest *race, const candidate *a, const candidate *b) {
    const bool rate = race->judged == METRIC_MESSAGES;
    const json_t *above = json_object_get((rate ? b : a)->record, "rounds");
    const json_t *below = json_object_get((rate ? a : b)->record, "rounds");
    const size_t count = MIN(json_array_size(above), json_array_size(below));
    double *values = must_calloc(2 * count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = metric_value(json_array_get(above, i), race->judged);
        values[count + i] = metric_value(json_array_get(below, i), race->judged);
    }
    const estimate logs =
        stats_log_ratio(values, values + count, count, race->count * (race->count - 1) / 2);
    free(values);
    return estimate_exp(logs);
}

static bool precedes(const contest *race, const candidate *a, const candidate *b) {
    return a->tier != b->tier ? a->tier < b->tier : times_worse(race, a, b).value < 1;
}

/* By insertion, as paired ratios need not be transitive, which qsort() requires. */
static void enter(contest *race, candidate one) {
    size_t at = race->count;
    for (; at && precedes(race, &one, &race->field[at - 1]); at--) {
        race->field[at] = race->field[at - 1];
    }
    race->field[at] = one;
    race->count++;
}

static bool ties(const contest *race, const candidate *one, const candidate *leader) {
    const estimate ratio = times_worse(race, one, leader);
    return one->tier == leader->tier && !(ratio.low > 1 && ratio.value > TIE_RATIO);
}

static json_t *new_ranking(const contest *race, bool *loose) {
    static const char *const keys[] = {"transport", "row", "wire", "emulated", NULL};
    json_t *ranking = json_array();
    size_t leader = 0;
    for (size_t i = 0; i < race->count; i++) {
        const candidate *one = &race->field[i];
        if (!ties(race, one, &race->field[leader])) leader = i;
        *loose |= leader != i && !one->barred &&
                  !(times_worse(race, one, &race->field[leader]).high <= LOOSE_RATIO);
        json_t *entry = new_excerpt(one->record, keys);
        json_object_update_new(
            entry, json_pack("{so sb ss* so so}", "rank",
                             one->barred ? json_null() : new_count(leader + 1), "eligible",
                             !one->barred, "why_not", one->barred, "figure",
                             new_estimate(metric_estimate(one->record, race->judged)),
                             "times_worse", new_estimate(times_worse(race, one, race->field))));
        json_array_append_new(ranking, entry);
    }
    return ranking;
}

json_t *advice_of(const json_t *document, advice_goal goal, bool crosses_hosts) {
    const json_t *records = json_object_get(document, "results");
    contest race = {goals[goal].judged, must_calloc(json_array_size(records), sizeof(candidate)),
                    0};
    bool crossed = false;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        enter(&race, admit(document, record, race.judged, crosses_hosts));
        crossed |= *get_text(record, "direction") != '\0';
    }
    bool loose = false;
    json_t *ranking = new_ranking(&race, &loose);
    free(race.field);
    json_t *best = json_array();
    for (size_t i = 0; get_count(json_array_get(ranking, i), "rank") == 1; i++) {
        json_array_append(best, json_object_get(json_array_get(ranking, i), "transport"));
    }
    return json_pack("{ss sb sb sb so sO? so}", "goal", goals[goal].name, "loose", loose,
                     "crosses_hosts", crosses_hosts, "stand_in", crosses_hosts && !crossed,
                     "ranking", ranking, "recommended", json_array_get(best, 0), "best", best);
}
