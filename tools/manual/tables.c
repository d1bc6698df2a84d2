/* Commands, flags and spec keys. A flag that several commands take is described once. */
#include <stdlib.h>
#include <string.h>

#include "tools/manual/manual.h"
#include "tools/xport/command.h"

static bool takes(const command *self, const flag *row) {
    const flag_list flags = command_flags(self);
    for (size_t i = 0; i < flags.count; i++) {
        if (flags.rows[i] == row) return true;
    }
    return false;
}

static const command *first_taker(const flag *row) {
    const command *const *from = commands;
    while (*from && !((*from)->summary && takes(*from, row))) from++;
    return *from;
}

static bool is_shared(const flag *row) {
    size_t takers = 0;
    for (const command *const *each = commands; *each; each++) {
        takers += (*each)->summary && takes(*each, row);
    }
    return takers > 1;
}

static void print_flag(const flag *row, const char *initial) {
    char text[FLAG_FORM_MAX];
    puts(".TP\n.B");
    roff_line("%s", flag_synopsis(row, text));
    roff_line("%s.", row->help);
    if (row->max) roff_line("Takes %s.", flag_form(row, text));
    if (initial && row->type != FLAG_SWITCH) roff_line("Default: %s.", initial);
}

/* A command prints these words itself, so they are caught on their way to stdout. */
static void print_more_help(const command *self) {
    char *text = NULL;
    size_t len = 0;
    FILE *const page = stdout;
    stdout = must(open_memstream(&text, &len));
    self->more_help();
    fclose(stdout);
    stdout = page;
    puts(".PP");
    for (char *rest = text + strspn(text, "\n"); rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        const char *name = line + strspn(line, " ");
        const int name_len = (int)strcspn(name, " ");
        if (!*line) {
            puts(".PP");
        } else if (name == line) {
            roff_line("%s", line);
        } else { /* an item of a list */
            puts(".TP\n.B");
            roff_line("%.*s", name_len, name);
            roff_line("%s", name + name_len + strspn(name + name_len, " "));
        }
    }
    free(text);
}

static void print_command(const command *self) {
    const flag_list flags = command_flags(self);
    size_t shared = 0;
    puts(".SS");
    roff_line("xport %s %s[FLAG...]", self->name, self->operands);
    roff_line("%s", self->summary);
    if (self->more_help) print_more_help(self);
    for (size_t i = 0; i < flags.count; i++) {
        const flag *row = flags.rows[i];
        if (!is_shared(row)) print_flag(row, command_initial(self, row));
    }
    for (size_t i = 0; i < flags.count; i++) {
        const flag *row = flags.rows[i];
        const char *initial = command_initial(self, row);
        if (!is_shared(row)) continue;
        if (!shared++) puts(".PP\nShared flags:");
        if (initial == row->initial) {
            roff_line("--%s", row->name);
        } else {
            roff_line("--%s (here %s)", row->name, initial);
        }
    }
}

void print_commands(void) {
    for (const command *const *each = commands; *each; each++) {
        if ((*each)->summary) print_command(*each);
    }
}

void print_shared_flags(void) {
    for (const command *const *each = commands; *each; each++) {
        const flag_list flags = (*each)->summary ? command_flags(*each) : (flag_list){0};
        for (size_t i = 0; i < flags.count; i++) {
            const flag *row = flags.rows[i];
            if (is_shared(row) && first_taker(row) == *each) print_flag(row, row->initial);
        }
    }
}

static void print_key(void *arg, const xp_option_info *option) {
    (void)arg;
    puts(".TP\n.B");
    roff_line("%s=%s", option->name, option->initial);
    roff_line("%s\n(%s)", option->help, option->form);
}

void print_keys(void) {
    puts(".SS Every backend");
    xp_options(NULL, print_key, NULL, NULL);
    for (size_t i = 0; xp_backend_name(i); i++) {
        printf(".SS %s\n", xp_backend_name(i));
        xp_options(xp_backend_name(i), print_key, NULL, NULL);
    }
}
