#include <string.h>

#include "tools/xport/command.h"

const command *const commands[] = {
    &compare_command, &run_command,   &advise_command,   &doctor_command,
    &regress_command, &tune_command,  &report_command,   &options_command,
    &serve_command,   &agent_command, &complete_command, NULL,
};

const command *command_find(const char *name) {
    const command *const *each = commands;
    while (*each && strcmp(name, (*each)->name) != 0) each++;
    return *each;
}
