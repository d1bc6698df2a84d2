/* The attribution in plain sentences. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/units.h"
#include "tools/analysis/attribution.h"
#include "tools/analysis/attribution_cost.h"

#define BULK_SIZE (64U << 10) /* from here up, a stream measures bandwidth */
#define CLIFFS_TOLD 3

typedef struct sentence {
    FILE *out;
    char *text;
    size_t length;
} sentence;

/* `where` is a wire or a cliff. */
static FILE *begin(sentence *line, const json_t *where) {
    line->out = must(open_memstream(&line->text, &line->length));
    fprintf(line->out, "On %s%s", get_text(where, "wire"),
            get_flag(where, "emulated") ? " (emulated)" : "");
    if (*get_text(where, "from")) {
        fprintf(line->out, " from %s to %s", get_text(where, "from"), get_text(where, "to"));
    }
    return line->out;
}

static void end(sentence *line, json_t *verdict) {
    fclose(line->out);
    json_array_append_new(verdict, new_text(line->text));
    free(line->text);
}

static bool limit_is(const json_t *figure, const char *limit) {
    return text_is(figure, "limit", limit);
}

static double ratio_of(const json_t *figure) {
    return get_estimate(figure, "ratio").value;
}

static const char *size_of(const json_t *figure, const char *key, char *text) {
    return xp_format_size(get_count(figure, key), text);
}

/* For each row, the figure that weighs most; the last, among equals. NaN is left out. */
static json_t *heaviest(const json_t *figures, double weigh(const json_t *, uint64_t),
                        uint64_t size) {
    json_t *rows = json_object();
    for (size_t i = 0; i < json_array_size(figures); i++) {
        json_t *figure = json_array_get(figures, i);
        char row[XP_UNIT_TEXT_MAX];
        const json_t *held = json_object_get(rows, size_of(figure, "row", row));
        if (weigh(figure, size) >= (held ? weigh(held, size) : -HUGE_VAL)) {
            json_object_set(rows, row, figure);
        }
    }
    return new_values(rows);
}

static double weigh_latency(const json_t *figure, uint64_t size) {
    (void)size;
    if (!is_pingpong(figure) || !*get_text(figure, "floor")) return NAN;
    return -get_real(figure, "size");
}

/* The worst shortfall, or else the largest size. */
static double weigh_bandwidth(const json_t *figure, uint64_t least) {
    if (is_pingpong(figure) || is_batched(figure) || get_count(figure, "size") < least ||
        !(*get_text(figure, "floor") || get_flag(figure, "fills_link"))) {
        return NAN;
    }
    return limit_is(figure, "stack") ? ratio_of(figure) : -1 / (1 + get_real(figure, "size"));
}

static double weigh_contrast(const json_t *figure, uint64_t size) {
    (void)size;
    return strcmp(get_text(figure, "is"), "cannot tell") ? fabs(log(ratio_of(figure))) : 0;
}

static void tell_latency(const json_t *figure, FILE *out) {
    /* Whole, so that a trifle below zero has no minus sign. */
    const long percent = lround(100 * (ratio_of(figure) - 1));
    fputs(get_text(figure, "transport"), out);
    if (limit_is(figure, "stack")) {
        const double added = get_estimate(figure, "stack_us").value;
        fprintf(out, " adds %.*f us (%ld%%)", added < 10 ? 2 : 0, added, percent);
    } else if (limit_is(figure, "cannot tell")) {
        fprintf(out, " cannot be told from the floor (%+ld%%)", percent);
    } else {
        fprintf(out, " %s the floor (%+ld%%)", limit_is(figure, "wire") ? "reaches" : "passes",
                percent);
    }
}

static void tell_bandwidth(const json_t *figure, FILE *out) {
    char size[XP_UNIT_TEXT_MAX];
    const bool full = get_flag(figure, "fills_link");
    fprintf(out, "%s reaches %s%.0f%% of the %s at size %s", get_text(figure, "transport"),
            limit_is(figure, "stack") ? "only " : "",
            100 * (full ? get_real(figure, "link_share") : 1 / ratio_of(figure)),
            full ? "link rate" : "floor", size_of(figure, "size", size));
}

static size_t count_limit(const json_t *figures, const char *limit) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        count += limit_is(json_array_get(figures, i), limit);
    }
    return count;
}

static void conclude(const json_t *figures, bool latency, FILE *out) {
    const size_t stacks = count_limit(figures, "stack");
    /* Even a stack that adds to the latency may add the lesser part. */
    bool mostly_wire = latency && stacks;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        mostly_wire &= get_estimate(json_array_get(figures, i), "ratio").high < 2;
    }
    if (mostly_wire) {
        fputs(": most of it is the wire's.", out);
    } else if (stacks) {
        fputs(": the stack is the limit for", out);
        for (size_t i = 0, named = 0; i < json_array_size(figures); i++) {
            const json_t *figure = json_array_get(figures, i);
            if (!limit_is(figure, "stack")) continue;
            fprintf(out, "%s %s", named++ ? " and" : "", get_text(figure, "transport"));
        }
        fputc('.', out);
    } else if (count_limit(figures, "cannot tell")) {
        fputs(": cannot tell stack from wire; more --rounds may.", out);
    } else {
        fputs(count_limit(figures, "wire") ? ": the wire is the limit."
                                           : ": the stack costs nothing that the floor can show.",
              out);
    }
}

/* Consumes `figures`. */
static void say_limit(json_t *verdict, const json_t *wire, json_t *figures, bool latency) {
    if (json_array_size(figures)) {
        sentence line;
        FILE *out = begin(&line, wire);
        fputs(latency ? ", latency: " : ", bandwidth: ", out);
        for (size_t i = 0; i < json_array_size(figures); i++) {
            if (i) fputs("; ", out);
            (latency ? tell_latency : tell_bandwidth)(json_array_get(figures, i), out);
        }
        conclude(figures, latency, out);
        end(&line, verdict);
    }
    json_decref(figures);
}

static void say_contrast(json_t *verdict, const json_t *wire, const json_t *figure) {
    const char *stack = get_text(figure, "transport");
    const char *rival = get_text(figure, "against");
    if (isnan(get_estimate(figure, "ratio").low)) return;
    sentence line;
    FILE *out = begin(&line, wire);
    if (weigh_contrast(figure, 0) > 0) {
        char size[XP_UNIT_TEXT_MAX];
        fprintf(out, ", %s is up to %.2f times %s than %s (%s%s, size %s)%s.", stack,
                exp(weigh_contrast(figure, 0)), get_text(figure, "is"), rival,
                is_batched(figure) ? "batched " : "", get_text(figure, "pattern"),
                size_of(figure, "size", size),
                strcmp(stack, rival) ? "" : ": the specs are alike, so the run was disturbed");
    } else {
        fprintf(out, ", no difference shows between %s and %s.", rival, stack);
    }
    end(&line, verdict);
}

static void say_wire(json_t *verdict, const json_t *wire) {
    const json_t *figures = json_object_get(wire, "figures");
    uint64_t largest = 0;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        largest = MAX(largest, get_count(json_array_get(figures, i), "size"));
    }
    const size_t said = json_array_size(verdict);
    say_limit(verdict, wire, heaviest(figures, weigh_latency, 0), true);
    say_limit(verdict, wire, heaviest(figures, weigh_bandwidth, MIN(largest, BULK_SIZE)), false);
    if (json_array_size(figures) && said == json_array_size(verdict)) {
        sentence line;
        fputs(", cannot tell stack from wire: no floor ran with the same traffic and placement.",
              begin(&line, wire));
        end(&line, verdict);
    }
    json_t *contrasts = heaviest(json_object_get(wire, "contrasts"), weigh_contrast, 0);
    for (size_t i = 0; i < json_array_size(contrasts); i++) {
        say_contrast(verdict, wire, json_array_get(contrasts, i));
    }
    json_decref(contrasts);
}

static void say_cliff(json_t *verdict, const json_t *cliff) {
    char below[XP_UNIT_TEXT_MAX];
    char above[XP_UNIT_TEXT_MAX];
    const char *cause = get_text(cliff, "switch");
    sentence line;
    fprintf(begin(&line, cliff),
            ", %s has a cliff from size %s to %s, where %s takes %.1f times as long: %s.",
            get_text(cliff, "transport"), size_of(cliff, "below", below),
            size_of(cliff, "size", above), is_pingpong(cliff) ? "a trip" : "a streamed message",
            ratio_of(cliff), *cause ? cause : "no known protocol switch explains it");
    end(&line, verdict);
}

/* A cliff that both patterns show is told once. */
static void say_cliffs(json_t *verdict, const json_t *cliffs) {
    json_t *places = json_object();
    for (size_t i = 0; i < json_array_size(cliffs); i++) {
        const json_t *cliff = json_array_get(cliffs, i);
        json_t *place = json_sprintf("%.0f %.0f", get_real(cliff, "row"), get_real(cliff, "size"));
        const bool told = json_object_get(places, json_string_value(place));
        json_object_set_new(places, json_string_value(place), place);
        if (!told && json_object_size(places) <= CLIFFS_TOLD) say_cliff(verdict, cliff);
    }
    if (json_object_size(places) > CLIFFS_TOLD) {
        json_array_append_new(verdict, json_sprintf("Lesser cliffs, which --json lists: %zu.",
                                                    json_object_size(places) - CLIFFS_TOLD));
    }
    json_decref(places);
}

json_t *attribution_verdict(const json_t *attribution) {
    const json_t *wires = json_object_get(attribution, "wires");
    json_t *verdict = json_array();
    size_t packed = 0;
    for (size_t i = 0; i < json_array_size(wires); i++) {
        say_wire(verdict, json_array_get(wires, i));
        packed += count_limit(json_object_get(json_array_get(wires, i), "figures"), "packing");
    }
    if (packed) {
        json_array_append_new(verdict,
                              json_string("Batched rates pass the floor because packing puts many "
                                          "messages in one send; the floor sends each alone."));
    }
    say_cliffs(verdict, json_object_get(attribution, "cliffs"));
    return verdict;
}
