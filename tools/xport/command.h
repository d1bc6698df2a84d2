/* A subcommand is one file that defines one of these, and one row in main.c. */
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
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
} command;

extern const command advise_command, regress_command, tune_command;
extern const command compare_command, serve_command, run_command, doctor_command, options_command,
    agent_command;

/* Every stack on every wire: the rows of `compare` and `advise` without -t. */
extern const text_list candidate_specs;

/* A flag table and the zeroed struct that it fills. A NULL table ends a list of them. */
typedef struct flag_group {
    const flag *table;
    void *values;
} flag_group;

/* Fills the groups and returns the operands. It exits after --help, or on bad usage. */
text_list command_parse(const command *self, const flag_group *groups, int argc, char **argv);

/* Prints "xport: ..." on stderr, and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `status`, unless stdout could not be written. */
int command_finish(int status);

#endif
