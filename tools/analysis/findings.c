#include "tools/analysis/findings.h"

#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/findings_rules.h"

/* The whole interval of a contrast's ratio must lie above this. */
#define RATIO_LOW_MIN 1.1

bool record_is_deep(const json_t *record) {
    return !strncmp(get_text(record, "label"), DEEP_PREFIX, strlen(DEEP_PREFIX));
}

estimate over_rounds_of(const json_t *record, double (*read)(const json_t *round)) {
    const json_t *rounds = json_object_get(record, "rounds");
    const size_t count = json_array_size(rounds);
    double *values = must_calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = read(json_array_get(rounds, i));
    const estimate result = stats_median(values, count, STATS_CONFIDENCE);
    free(values);
    return result;
}

json_t *traffic_of(const json_t *record) {
    char size[XP_UNIT_TEXT_MAX];
    return json_sprintf("%s %s", get_text(record, "pattern"),
                        xp_format_size(get_count(record, "size"), size));
}

/* `best` maps a rule and a transport to the strongest finding so far. Takes both strings. */
static void offer(json_t *best, const char *rule, const json_t *record, double strength,
                  json_t *evidence, json_t *next) {
    const char *transport = get_text(record, "transport");
    json_t *key = json_sprintf("%s %s", rule, transport);
    json_t *found = json_pack("{ss ss so so so}", "rule", rule, "transport", transport, "evidence",
                              evidence, "next", next, "strength", new_real(strength));
    const json_t *earlier = json_object_get(best, json_string_value(key));
    if (!earlier || strength > get_real(earlier, "strength")) {
        json_object_set(best, json_string_value(key), found);
    }
    json_decref(found);
    json_decref(key);
}

static bool is_rate(metric which) {
    return which == METRIC_BYTES;
}

/* How many times worse, round by round, so that drift in the machine cancels. */
static estimate paired_ratio(const json_t *worse, const json_t *better, metric which) {
    const json_t *ours = json_object_get(worse, "rounds");
    const json_t *theirs = json_object_get(better, "rounds");
    double *ratios = must_calloc(json_array_size(ours), sizeof *ratios);
    size_t count = 0;
    for (; count < json_array_size(ours) && count < json_array_size(theirs); count++) {
        const double ratio = metric_value(json_array_get(ours, count), which) /
                             metric_value(json_array_get(theirs, count), which);
        ratios[count] = is_rate(which) ? 1 / ratio : ratio;
    }
    const estimate result = stats_median(ratios, count, STATS_CONFIDENCE);
    free(ratios);
    return result;
}

static json_t *contrast_evidence(const contrast *rule, const json_t *worse, const json_t *better,
                                 estimate ratio) {
    const bool rate = is_rate(rule->judged);
    const double unit = rate ? 1e9 : 1;
    const char *figure = rule->judged == METRIC_MAX ? "worst " : "median ";
    json_t *traffic = traffic_of(worse);
    json_t *ours = rule->side(worse);
    json_t *theirs = rule->side(better);
    const double bad = metric_value(worse, rule->judged) / unit;
    const double good = metric_value(better, rule->judged) / unit;
    json_t *text =
        json_sprintf("%s: %s%.*g %s %s, but %.*g %s (%.1f to %.1f times, round by round)",
                     json_string_value(traffic), rate ? "" : figure, stats_digits(bad), bad,
                     rate ? "GB/s" : "us", json_string_value(ours), stats_digits(good), good,
                     json_string_value(theirs), ratio.low, ratio.high);
    json_decref(traffic);
    json_decref(ours);
    json_decref(theirs);
    return text;
}

/* All that decides a record's figures. Records with equal traits measured the same thing. */
static json_t *traits_of(const json_t *record) {
    static const char *const keys[] = {"transport", "pattern", "size", "wire", "from", "to"};
    json_t *params = json_object_get(record, "params");
    json_t *traits = json_is_object(params) ? json_copy(params) : json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(record, keys[i]);
        if (value) json_object_set(traits, keys[i], value);
    }
    return traits;
}

/* Arrays of records that differ only as the rule allows. */
static json_t *groups_for(const contrast *rule, const json_t *records) {
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_t *traits = traits_of(record);
        if (rule->admits(record, traits) && !loses_cores(record)) {
            char *key = must(json_dumps(traits, JSON_SORT_KEYS | JSON_COMPACT));
            if (!json_object_get(groups, key)) json_object_set_new(groups, key, json_array());
            json_array_append(json_object_get(groups, key), record);
            free(key);
        }
        json_decref(traits);
    }
    return groups;
}

static void judge_group(const contrast *rule, const json_t *group, json_t *best) {
    for (size_t i = 0; i < json_array_size(group); i++) {
        for (size_t j = 0; j < json_array_size(group); j++) {
            const json_t *worse = json_array_get(group, i);
            const json_t *better = json_array_get(group, j);
            if (i == j || !rule->suspects(worse, better)) continue;
            const estimate ratio = paired_ratio(worse, better, rule->judged);
            if (!(ratio.low >= RATIO_LOW_MIN && ratio.value >= rule->ratio)) continue;
            offer(best, rule->rule, worse, ratio.value,
                  contrast_evidence(rule, worse, better, ratio), rule->next(worse, better));
        }
    }
}

static void apply_contrast(const contrast *rule, const json_t *records, json_t *best) {
    json_t *groups = groups_for(rule, records);
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        judge_group(rule, json_object_iter_value(at), best);
    }
    json_decref(groups);
}

static void apply_symptom(const symptom *rule, const json_t *records, json_t *best) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        double strength = 0;
        json_t *evidence = rule->evidence(record, &strength);
        if (evidence) offer(best, rule->rule, record, strength, evidence, json_string(rule->next));
    }
}

json_t *findings_of(const json_t *document) {
    const json_t *records = json_object_get(document, "results");
    json_t *best = json_object();
    for (const symptom *rule = symptoms; rule->rule; rule++) apply_symptom(rule, records, best);
    for (const contrast *rule = contrasts; rule->rule; rule++) apply_contrast(rule, records, best);
    json_t *findings = new_values(best);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_object_del(json_array_get(findings, i), "strength");
    }
    return findings;
}
