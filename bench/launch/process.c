#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/base/clock.h"
#include "bench/base/limit.h"
#include "bench/base/must.h"
#include "bench/launch/launcher.h"
#include "core/error.h"

#define REAP_INTERVAL_US 500

static _Noreturn void become(char *const argv[], json_t *env, int fd, const stderr_log *log,
                             pid_t parent) {
    /* Unlike a closed channel, this also ends a child that is stopped. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(STATUS_FAILED);
    signal(SIGINT, SIG_IGN); /* Ctrl-C is the coordinator's to act on */
    dup2(fd, STDIN_FILENO);
    dup2(fd, STDOUT_FILENO);
    if (log->open) dup2(log->fd, STDERR_FILENO);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(env, name, value) {
        setenv(name, json_string_value(value), 1);
    }
    execvp(argv[0], argv);
    fprintf(stderr, "%scannot run %s: %s\n", log->open ? "" : "xport: ", argv[0], strerror(errno));
    _exit(STATUS_FAILED);
}

int process_start(char *const argv[], json_t *env, agent_handle *out, xp_error *why) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        return xp_error_errno(why, "cannot make a control channel");
    }
    const pid_t parent = getpid();
    out->pid = fork();
    if (out->pid == 0) become(argv, env, ends[1], &out->log, parent);
    const int rc = out->pid < 0 ? limit_cannot_start(why, "an agent") : 0;
    close(ends[1]);
    channel_open(&out->line, ends[0], ends[0]);
    if (rc) channel_close(&out->line);
    return rc;
}

static bool exits_within(pid_t pid, uint64_t grace_ns, int *status) {
    const uint64_t deadline = clock_now() + grace_ns;
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (clock_now() >= deadline) return false;
        usleep(REAP_INTERVAL_US);
    }
    return true;
}

int process_own_path(char out[PATH_MAX], xp_error *why) {
    return realpath("/proc/self/exe", out) ? 0 : xp_error_errno(why, "cannot find this program");
}

int process_stop(const launcher *self, agent_handle *handle, uint64_t grace_ns, xp_error *why) {
    (void)self;
    return process_end(handle, "the agent", grace_ns, why);
}

int process_end(agent_handle *handle, const char *subject, uint64_t grace_ns, xp_error *why) {
    int status = 0;
    const bool exited = exits_within(handle->pid, grace_ns, &status);
    channel_close(&handle->line);
    if (!exited) {
        kill(handle->pid, SIGKILL);
        exits_within(handle->pid, XP_SECOND, &status); /* a driver may hold it in the kernel */
        return xp_error_set(why, -ETIMEDOUT, "%s did not exit", subject);
    }
    if (WIFSIGNALED(status)) {
        return xp_error_set(why, -ECHILD, "%s died of signal %d (%s)", subject, WTERMSIG(status),
                            strsignal(WTERMSIG(status)));
    }
    if (WEXITSTATUS(status) == 0) return 0;
    return xp_error_set(why, -ECHILD, "%s exited with status %d", subject, WEXITSTATUS(status));
}
