#include "tools/xport/command.h"

#include <errno.h>
#include <getopt.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/params.h"
#include "core/units.h"
#include "tools/xport/mpirun.h"

#define FIRST_CODE 256 /* getopt's code for flags without a letter */
#define OPERAND_CODE 1

typedef struct parser {
    const command *self;
    size_t count;
    struct {
        const flag *row;
        void *values;
    } flags[FLAGS_MAX];
    struct option long_options[FLAGS_MAX + 2];
    char letters[2 * FLAGS_MAX + 4];
} parser;

static flag_list given;

const flag_list *command_given(void) {
    return &given;
}

int complain(int status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("xport: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return status;
}

int command_finish(int status) {
    if (!fflush(stdout) && !ferror(stdout)) return status;
    return complain(STATUS_FAILED, "cannot write to stdout: %s", strerror(errno));
}

const char *command_initial(const command *self, const flag *row) {
    for (const char *const *pair = self->defaults; pair && *pair; pair += 2) {
        if (strcmp(pair[0], row->name) == 0) return pair[1];
    }
    return row->initial;
}

static void add_flag(parser *state, const flag *row, void *values) {
    const size_t i = state->count++;
    const char *initial = command_initial(state->self, row);
    if (i == FLAGS_MAX || (initial && flag_set(row, values, initial, NULL))) abort();
    state->flags[i].row = row;
    state->flags[i].values = values;
    const bool bare = row->type == FLAG_SWITCH;
    state->long_options[i] =
        (struct option){row->name, bare ? optional_argument : required_argument, NULL,
                        row->letter ? *row->letter : FIRST_CODE + (int)i};
    if (row->letter) sprintf(strchr(state->letters, '\0'), "%s%s", row->letter, bare ? "" : ":");
}

const char *flag_synopsis(const flag *row, char out[FLAG_FORM_MAX]) {
    static const char *const value_names[] = {
        [FLAG_COUNT] = "N", [FLAG_SIZE] = "SIZE", [FLAG_TIME] = "TIME",  [FLAG_SWITCH] = "",
        [FLAG_CHOICE] = "", [FLAG_TEXT] = "TEXT", [FLAG_TEXTS] = "TEXT", [FLAG_SIZES] = "LIST",
    };
    FILE *text = must(fmemopen(out, FLAG_FORM_MAX, "w"));
    if (row->letter) fprintf(text, "-%s, ", row->letter);
    fprintf(text, "--%s%s%s", row->name, row->type == FLAG_SWITCH ? "" : " ",
            row->value_name ? row->value_name : value_names[row->type]);
    for (size_t i = 0; row->choices && row->choices[i]; i++) {
        fprintf(text, "%s%s", i ? "|" : "", row->choices[i]);
    }
    fclose(text);
    return out;
}

static void print_flag(const flag *row, const char *initial) {
    char synopsis[FLAG_FORM_MAX];
    printf("  %-25s %s", flag_synopsis(row, synopsis), row->help);
    if (initial && row->type != FLAG_SWITCH) printf(" (%s)", initial);
    putchar('\n');
}

static _Noreturn void help(const parser *state) {
    const command *self = state->self;
    printf("usage: xport %s %s[FLAG...]\n%s\n\n", self->name, self->operands, self->summary);
    for (size_t i = 0; i < state->count; i++)
        print_flag(state->flags[i].row, command_initial(self, state->flags[i].row));
    if (self->more_help) self->more_help();
    exit(command_finish(STATUS_FINE));
}

static _Noreturn void refuse_unknown(const parser *state, const char *word) {
    char name[XP_NAME_MAX];
    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *nearest = "help";
    for (size_t i = 0; i < state->count; i++) {
        const char *other = state->flags[i].row->name;
        if (xp_edit_distance(name, other) < xp_edit_distance(name, nearest)) nearest = other;
    }
    exit(complain(STATUS_USAGE, "%s has no flag '%s'; try --%s", state->self->name, name,
                  xp_edit_distance(name, nearest) <= strlen(name) / 2 ? nearest : "help"));
}

static bool was_given(const flag *row) {
    for (size_t i = 0; i < given.count; i++) {
        if (given.rows[i] == row) return true;
    }
    return false;
}

static void take_flag(parser *state, int code, const char *text) {
    size_t i = 0;
    while (i < state->count && state->long_options[i].val != code) i++;
    if (i == state->count) abort();
    const flag *row = state->flags[i].row;
    if (!was_given(row)) {
        given.rows[given.count++] = row;
    } else if (row->type != FLAG_TEXTS) {
        exit(complain(STATUS_USAGE, "--%s is given twice", row->name));
    }
    xp_error why;
    if (flag_set(row, state->flags[i].values, text, &why)) {
        exit(complain(STATUS_USAGE, "%s", why.text));
    }
}

static void take_operand(const command *self, text_list *operands, const char *text) {
    if (operands->count == self->operands_max) {
        exit(complain(STATUS_USAGE, "'%s' is not expected; usage: xport %s %s[FLAG...]", text,
                      self->name, self->operands));
    }
    operands->items[operands->count++] = text;
}

/* Only a command's own function knows its tables. So command_flags() calls it with no arguments,
 * which no real call does, and command_parse() jumps back with them. */
static struct {
    jmp_buf back;
    flag_list found;
} inquiry;

flag_list command_flags(const command *self) {
    inquiry.found.count = 0;
    if (setjmp(inquiry.back) == 0) self->run(0, (char *[]){NULL});
    return inquiry.found;
}

static _Noreturn void answer_inquiry(const flag_group *groups) {
    for (const flag_group *group = groups; group->table; group++) {
        for (const flag *row = group->table; row->name; row++) {
            if (inquiry.found.count == FLAGS_MAX) abort();
            inquiry.found.rows[inquiry.found.count++] = row;
        }
    }
    longjmp(inquiry.back, 1);
}

text_list command_parse(const command *self, const flag_group *groups, int argc, char **argv) {
    if (argc == 0) answer_inquiry(groups);
    parser state = {.self = self, .letters = "-:h"};
    for (const flag_group *group = groups; group->table; group++) {
        if (group->table == param_flags) mpirun_join(); /* a command that measures */
        for (const flag *row = group->table; row->name; row++) add_flag(&state, row, group->values);
    }
    state.long_options[state.count] = (struct option){"help", no_argument, NULL, 'h'};

    text_list operands = {0};
    for (;;) {
        const char *word = argv[optind];
        const int code = getopt_long(argc, argv, state.letters, state.long_options, NULL);
        if (code == -1) break;
        if (code == 'h') help(&state);
        if (code == '?') refuse_unknown(&state, word);
        if (code == OPERAND_CODE) {
            take_operand(self, &operands, optarg);
        } else if (code == ':') {
            take_flag(&state, optopt, "");
        } else {
            take_flag(&state, code, optarg ? optarg : "on");
        }
    }
    while (optind < argc) take_operand(self, &operands, argv[optind++]);
    return operands;
}
