/* A subcommand is one file that defines one of these, and one row in commands.c. */
#ifndef XPORT_TOOLS_XPORT_COMMAND_H
#define XPORT_TOOLS_XPORT_COMMAND_H

#include "bench/base/flags.h"
#include "bench/base/must.h"

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line */
    size_t operands_max;
    const char *summary; /* NULL: not for people to call */
    /* Optional. Pairs of a flag's name and the default that it has here; ends with NULL. */
    const char *const *defaults;
    void (*more_help)(void); /* optional */
    /* argv[0] is the subcommand's name. Returns the exit status. With a summary, it calls
     * command_parse() before it acquires anything. */
    int (*run)(int argc, char **argv);
} command;

extern const command advise_command, regress_command, report_command, tune_command;
extern const command compare_command, serve_command, run_command, doctor_command, options_command,
    agent_command, complete_command;

/* Ends with NULL. */
extern const command *const commands[];

const command *command_find(const char *name);

/* Every stack on every wire: the rows of `compare` and `advise` without -t. */
extern const text_list candidate_specs;

/* A flag table and the zeroed struct that it fills. A NULL table ends a list of them. */
typedef struct flag_group {
    const flag *table;
    void *values;
} flag_group;

/* Fills the groups and returns the operands. It exits after --help, or on bad usage. */
text_list command_parse(const command *self, const flag_group *groups, int argc, char **argv);

#define FLAGS_MAX 64

typedef struct flag_list {
    size_t count;
    const flag *rows[FLAGS_MAX];
} flag_list;

/* The flags that command_parse() met on the command line. */
const flag_list *command_given(void);

/* The flags that a command with a summary takes. */
flag_list command_flags(const command *self);

/* A flag's default in this command, or NULL. */
const char *command_initial(const command *self, const flag *row);

/* As "-t, --transport SPEC". Returns `out`. */
const char *flag_synopsis(const flag *row, char out[FLAG_FORM_MAX]);

/* Prints "xport: ..." on stderr, and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `status`, unless stdout could not be written. */
int command_finish(int status);

#endif
