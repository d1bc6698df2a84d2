#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bench/launch/gate.h"
#include "tools/xport/command.h"

typedef struct serve_settings {
    const char *listen;
} serve_settings;

static const flag serve_flags[] = {
    {"listen", FLAG_TEXT, offsetof(serve_settings, listen), "0.0.0.0",
     "where to wait for clients; without a port it takes a free one", .value_name = "ADDR[:PORT]"},
    {0},
};

static void add_port(const char *text, char *out, size_t cap) {
    const char *colon = strrchr(text, ':');
    if (!colon || strchr(colon, ']')) {
        snprintf(out, cap, "%s:0", text);
    } else if (*text != '[' && colon != strchr(text, ':')) {
        snprintf(out, cap, "[%s]:0", text);
    } else {
        snprintf(out, cap, "%s", text);
    }
}

static int serve_main(int argc, char **argv) {
    serve_settings settings = {0};
    command_parse(&serve_command, (const flag_group[]){{serve_flags, &settings}, {0}}, argc, argv);
    char place[2 * NI_MAXHOST];
    add_port(settings.listen, place, sizeof place);
    gate door;
    xp_error why;
    const int rc = gate_open(&door, GATE_SERVER, place, &why);
    if (rc) return complain(rc == -EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s", why.text);

    signal(SIGPIPE, SIG_IGN);
    const char *quote = *door.pass.place == '[' ? "'" : ""; /* a shell would glob the brackets */
    fputs("Serving until Ctrl-C. On the client, run this, or another command with these flags:\n",
          stderr);
    printf("xport compare --server %s%s%s --token %s\n", quote, door.pass.place, quote,
           door.pass.token);
    if (fflush(stdout)) return STATUS_FAILED;
    return gate_serve(&door, &why) ? complain(STATUS_FAILED, "%s", why.text) : STATUS_FINE;
}

const command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Wait for clients on other hosts, and print the command that they run.",
    .run = serve_main,
};
