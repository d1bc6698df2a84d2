/* The launcher for ranks behind gates. This host is the first site and each gate is another; the
 * ranks are dealt to the sites in blocks. */
#ifndef XPORT_BENCH_LAUNCH_GATES_H
#define XPORT_BENCH_LAUNCH_GATES_H

#include "bench/launch/gate.h"

typedef struct gate_site {
    gate_pass pass;
    xp_address address;
    char host[XP_ADDRESS_MAX]; /* of `address`; empty if this site is reached over loopback */
    int lifeline;
} gate_site;

typedef struct gate_launcher {
    launcher base;
    local_launcher here;
    char host[XP_ADDRESS_MAX]; /* this host, as another sees it; empty if there is no other */
    uint64_t timeout_ns;
    size_t count;
    gate_site *sites;
} gate_launcher;

/* Calls each gate once, so that a wrong token or version is reported once. For GATE_TASK those
 * calls are the lifelines. gates_close() always follows. */
int gates_open(gate_launcher *self, gate_kind kind, const gate_pass *passes, size_t count,
               uint64_t timeout_ns, xp_error *why);

/* Also takes a zeroed launcher. */
void gates_close(gate_launcher *self);

#endif
