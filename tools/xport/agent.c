#include "bench/agent/agent.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "tools/xport/command.h"

static int agent_main(int argc, char **argv) {
    (void)argv;
    if (argc > 1 || isatty(STDIN_FILENO)) {
        return complain(STATUS_USAGE, "'agent' is started by the other commands, not by hand");
    }
    signal(SIGPIPE, SIG_IGN);
    /* Libraries log to stdout, so the channel moves elsewhere. */
    channel line;
    channel_open(&line, STDIN_FILENO, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    agent_serve(&line);
    channel_close(&line);
    return STATUS_FINE;
}

const command agent_command = {.name = "agent", .run = agent_main};
