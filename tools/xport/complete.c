/* `xport complete WORD...` prints what the last word could become, for completion.bash. */
#include <stdio.h>
#include <string.h>

#include "bench/patterns/pattern.h"
#include "tools/xport/command.h"

/* The word being typed. Its first `settled` characters stay. */
typedef struct stem {
    const char *word;
    size_t settled;
} stem;

static void offer(const stem *typed, const char *lead, const char *name, const char *tail) {
    char candidate[FLAG_FORM_MAX];
    const char *rest = typed->word + typed->settled;
    snprintf(candidate, sizeof candidate, "%s%s%s", lead, name, tail);
    if (strncmp(candidate, rest, strlen(rest)) == 0) {
        printf("%.*s%s\n", (int)typed->settled, typed->word, candidate);
    }
}

static void offer_backends(const stem *typed) {
    for (size_t i = 0; xp_backend_name(i); i++) offer(typed, "", xp_backend_name(i), "");
}

static void offer_key(void *typed, const xp_option_info *option) {
    /* Of the keys that go to UCX itself, nearly every spec has this one. */
    offer(typed, "", *option->name == '(' ? "tls" : option->name, "=");
}

static void offer_specs(stem typed) {
    const char *spec = typed.word + typed.settled;
    const char *colon = strchr(spec, ':');
    if (!colon) {
        offer_backends(&typed);
        return;
    }
    char backend[XP_NAME_MAX];
    snprintf(backend, sizeof backend, "%.*s", (int)(colon - spec), spec);
    const char *comma = strrchr(colon, ',');
    typed.settled = (size_t)((comma ? comma : colon) + 1 - typed.word);
    if (xp_options(backend, offer_key, &typed, NULL) == 0) {
        xp_options(NULL, offer_key, &typed, NULL);
    }
}

static void offer_values(const stem *typed, const flag *row) {
    for (size_t i = 0; row->choices && row->choices[i]; i++) offer(typed, "", row->choices[i], "");
    if (row->value_name && !strcmp(row->value_name, "SPEC")) offer_specs(*typed);
}

static void offer_operands(const stem *typed, const command *self) {
    if (strstr(self->operands, "BACKEND")) offer_backends(typed);
    if (!strstr(self->operands, "PATTERN")) return;
    for (size_t i = 0; patterns[i]; i++) offer(typed, "", patterns[i]->name, "");
}

/* The flag that takes a value and that `word` names, as -t, --transport or --transport=tcp. */
static const flag *named_by(const flag_list *flags, const char *word) {
    const size_t dashes = strspn(word, "-");
    const size_t len = strcspn(word + dashes, "=");
    for (size_t i = 0; dashes && i < flags->count; i++) {
        const flag *row = flags->rows[i];
        const char *name = dashes == 1 ? row->letter : row->name;
        if (row->type != FLAG_SWITCH && name && strlen(name) == len &&
            strncmp(name, word + dashes, len) == 0) {
            return row;
        }
    }
    return NULL;
}

static void offer_arguments(const command *self, const char *before, const char *word) {
    const flag_list flags = command_flags(self);
    const flag *awaiting = strchr(before, '=') ? NULL : named_by(&flags, before);
    const char *equals = strchr(word, '=');
    const flag *joined = equals ? named_by(&flags, word) : NULL;
    const stem typed = {word, 0};
    if (awaiting) {
        offer_values(&typed, awaiting);
    } else if (joined) {
        offer_values(&(stem){word, (size_t)(equals + 1 - word)}, joined);
    } else if (*word == '-') {
        for (size_t i = 0; i < flags.count; i++) offer(&typed, "--", flags.rows[i]->name, "");
        offer(&typed, "--", "help", "");
    } else {
        offer_operands(&typed, self);
    }
}

static void offer_commands(const stem *typed) {
    for (const command *const *each = commands; *each; each++) {
        if ((*each)->summary) offer(typed, "", (*each)->name, "");
    }
    if (*typed->word != '-') return;
    offer(typed, "--", "help", "");
    offer(typed, "--", "version", "");
}

static int complete_main(int argc, char **argv) {
    const command *self = argc > 2 ? command_find(argv[1]) : NULL;
    if (argc == 2) offer_commands(&(stem){argv[1], 0});
    if (self && self->summary) offer_arguments(self, argv[argc - 2], argv[argc - 1]);
    return STATUS_FINE;
}

const command complete_command = {.name = "complete", .run = complete_main};
