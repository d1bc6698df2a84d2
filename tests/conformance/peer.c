/* A server in a process of its own, for one connection. It prints its address, and then:
 *   peer SPEC HOST:PORT request|message|offer SIGNAL  raises the signal at the first such event
 *   peer SPEC HOST:PORT hold|dawdle MS                holds an offer, or reads slowly, for so long
 *   peer SPEC HOST:PORT nap MS                        polls only now and then for so long
 * It exits with 0 after a clean close. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/wrappers/end.h"

enum { PATIENCE_MS = 120000, SIP_MS = 100, NAP_MS = 200 };

typedef struct peer {
    rig_node *node;
    const char *role;
    int number;
    bool slow;
    const rig_end *own; /* the newest end of the connection to itself */
} peer;

static bool plays(const peer *self, const char *role) {
    return strcmp(self->role, role) == 0;
}

static void on_event(void *arg, const xp_event *event) {
    const peer *self = arg;
    rig_end *end = self->node->ends;
    if (event->type == XP_EVENT_OFFER && plays(self, "offer")) raise(self->number);
    if (event->type != XP_EVENT_MESSAGE) return;
    if (plays(self, "message")) raise(self->number);
    if (plays(self, "offer")) end_send(end, (size_t)1 << 20, 0);
    if (self->slow) end_pause(end, true);
}

static bool requested(void *arg) {
    const peer *self = arg;
    return self->node->ends != self->own;
}

static bool warm(void *arg) {
    const rig_end *end = ((const peer *)arg)->node->ends;
    return end->next && end->connected && end->next->connected;
}

static bool closed(void *arg) {
    return ((const peer *)arg)->node->ends->closed;
}

static void take_time(peer *self, rig_end *end) {
    self->slow = plays(self, "dawdle");
    end->hold_offers = !self->slow;
    for (int spent = 0; spent < self->number && !end->closed; spent += SIP_MS) {
        rig_run(self->node->rig, closed, self, SIP_MS);
        if (end->paused && !end->closed) end_pause(end, false);
    }
    self->slow = end->hold_offers = false;
    if (end->offered && !end->closed) end_answer(end);
}

static bool connected(void *arg) {
    return ((const peer *)arg)->node->ends->connected;
}

static void nap(peer *self) {
    rig_run(self->node->rig, connected, self, PATIENCE_MS);
    for (int spent = 0; spent < self->number && !closed(self); spent += NAP_MS) {
        usleep(NAP_MS * 1000);
        rig_poll(self->node, 0);
    }
}

static bool serve(peer *self, const char *address) {
    rig_node *node = self->node;
    if (xp_listen(node->ctx, address, node->address, sizeof node->address) != 0) return false;
    /* UCX starts a worker for the first connection, which must not eat into a short timeout. */
    end_connect(node, node->address);
    if (!rig_run(node->rig, warm, self, PATIENCE_MS)) return false;
    self->own = node->ends;
    node->defer_accept = true;
    puts(node->address);
    fflush(stdout);
    if (!rig_run(node->rig, requested, self, PATIENCE_MS)) return false;
    if (plays(self, "request")) raise(self->number);
    rig_end *end = node->ends;
    end->hook = on_event;
    end->hook_arg = self;
    end_accept(end);
    if (plays(self, "hold") || plays(self, "dawdle")) take_time(self, end);
    if (plays(self, "nap")) nap(self);
    return rig_run(node->rig, closed, self, PATIENCE_MS) && end->status == 0;
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    rig bench;
    rig_init(&bench, RIG_ARM);
    peer self = {.node = rig_open(&bench, argv[1]),
                 .role = argv[3],
                 .number = (int)strtol(argv[4], NULL, 10)};
    const bool clean = self.node && serve(&self, argv[2]);
    if (!clean) fprintf(stderr, "peer %s: no clean close. %s\n", self.role, bench.fault);
    rig_destroy(&bench);
    return clean ? 0 : 1;
}
