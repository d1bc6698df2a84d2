/* The command line that starts an agent on a host. No shell runs on this side. */
#ifndef XPORT_BENCH_LAUNCH_REMOTE_COMMAND_H
#define XPORT_BENCH_LAUNCH_REMOTE_COMMAND_H

#include <jansson.h>
#include <stdbool.h>

#include "core/xport.h"

#define LAUNCHER_WORDS_MAX 128

typedef struct remote_command {
    char *text; /* holds the words */
    const char *words[LAUNCHER_WORDS_MAX];
    size_t count;
    bool joins;      /* it hands its arguments to a shell, as ssh does */
    bool embeds;     /* a word holds {command} */
    bool has_script; /* {host} is part of a word that some shell may read */
} remote_command;

/* Splits at blanks outside quotes. remote_command_free() always follows. */
int remote_command_parse(remote_command *out, const char *text, xp_error *why);
void remote_command_free(remote_command *how);

/* 0, or -EINVAL if the launcher could take `host` for anything but a name. */
int remote_command_check_host(const remote_command *how, const char *host, xp_error *why);

/* The arguments, as a new array of strings that need not be UTF-8. `env` may be NULL. */
json_t *remote_command_for(const remote_command *how, const char *host, const char *agent,
                           json_t *env);

#endif
