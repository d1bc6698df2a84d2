#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/xport/command.h"

static int usage(FILE *out, int status) {
    fputs(
        "usage: xport COMMAND [FLAG...]\n"
        "Runs identical traffic over UCX, raw verbs and TCP.\n\n",
        out);
    for (size_t i = 0; commands[i]; i++) {
        if (commands[i]->summary)
            fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs(
        "\n'xport COMMAND --help' lists its flags; 'xport --version' prints the version.\n"
        "Exit status: 0 fine, 1 regressed, 2 bad usage or input, 3 a run failed, 4 inconclusive.\n",
        out);
    return status;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) return usage(stderr, STATUS_USAGE);
    const char *word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        return usage(stdout, STATUS_FINE);
    }
    if (!strcmp(word, "--version")) {
        printf("xport %s\n", xp_version());
        return STATUS_FINE;
    }
    const command *chosen = command_find(word);
    if (chosen) return chosen->run(argc - 1, argv + 1);
    return usage(stderr, complain(STATUS_USAGE, "there is no command '%s'", word));
}

static void *allocate(size_t size) {
    return must(malloc(size));
}

/* A socket must not take a closed one's number. Opened the wrong way round, it still fails. */
static void reserve_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

int main(int argc, char **argv) {
    reserve_standard_descriptors();
    unsetenv("XPORT_RECORD");             /* our traffic must not join an application's table */
    json_set_alloc_funcs(allocate, free); /* so that building a document cannot fail */
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    return command_finish(dispatch(argc, argv));
}
