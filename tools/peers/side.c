#include "tools/peers/side.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/base/clock.h"

#define COMMAND_SECONDS "30"
#define LISTEN_NS (20000 * XP_MILLISECOND)

static void export_number(const char *name, size_t value) {
    char text[24];
    snprintf(text, sizeof text, "%zu", value);
    setenv(name, text, 1);
}

bool side_take_cpus(void) {
    cpu_set_t allowed;
    cpu_set_t taken;
    CPU_ZERO(&taken);
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return false;
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&taken) < 2; cpu++) {
        if (!CPU_ISSET(cpu, &allowed)) continue;
        export_number(CPU_COUNT(&taken) ? "CPU1" : "CPU0", cpu);
        CPU_SET(cpu, &taken);
    }
    return CPU_COUNT(&taken) == 2 && !sched_setaffinity(0, sizeof taken, &taken);
}

/* 0 if there is none. */
static uint16_t free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (probe < 0) return 0;
    if (!bind(probe, (struct sockaddr *)&address, size)) {
        getsockname(probe, (struct sockaddr *)&address, &size);
    }
    close(probe);
    return ntohs(address.sin_port);
}

/* Connecting would tell too, but these servers take the first connection for their client. */
static bool listens(uint16_t port) {
    char wanted[32];
    char line[256];
    bool found = false;
    snprintf(wanted, sizeof wanted, ":%04X 00000000:0000 0A ", port);
    FILE *table = fopen("/proc/net/tcp", "re");
    if (!table) return false;
    while (!found && fgets(line, sizeof line, table)) found = strstr(line, wanted);
    fclose(table);
    return found;
}

static bool await_server(pid_t server, uint16_t port) {
    for (const uint64_t end = clock_now() + LISTEN_NS; clock_now() < end; usleep(5000)) {
        siginfo_t ended = {0};
        if (listens(port)) return true;
        if (waitid(P_PID, (id_t)server, &ended, WEXITED | WNOHANG | WNOWAIT) || ended.si_pid) break;
    }
    return false;
}

/* timeout(1) gives the command a process group, and passes SIGTERM on to all of it. */
static pid_t start(const char *command, int output, bool silent) {
    const pid_t child = fork();
    if (child) return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output, STDOUT_FILENO);
    if (silent) dup2(output, STDERR_FILENO);
    execlp("timeout", "timeout", "-k", "2", COMMAND_SECONDS, "bash", "-o", "pipefail", "-c",
           command, NULL);
    _exit(127);
}

static double run_client(const side *which) {
    char command[1024];
    char text[64] = "";
    int ends[2];
    int status = -1;
    if (pipe2(ends, O_CLOEXEC)) return NAN;
    /* The reader starts afterwards, so that it takes no CPU time from the measurement. */
    snprintf(command, sizeof command, "out=$(%s) && { %s; } <<<\"$out\"", which->client,
             which->reader);
    const pid_t client = start(command, ends[1], false);
    close(ends[1]);
    if (client > 0) waitpid(client, &status, 0);
    const bool answered = status == 0 && read(ends[0], text, sizeof text - 1) > 0;
    close(ends[0]);
    const double figure = strtod(text, NULL) * which->scale;
    return answered && isfinite(figure) && figure > 0 ? figure : NAN;
}

double side_measure(const side *which) {
    if (!which->server) return run_client(which);
    const uint16_t port = free_port();
    export_number("PORT", port);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0) return NAN;
    const pid_t server = start(which->server, nowhere, true);
    close(nowhere);
    if (server < 0) return NAN;
    const double figure = await_server(server, port) ? run_client(which) : NAN;
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    return figure;
}
