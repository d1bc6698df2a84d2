/* One side of a comparison: shell commands that give one figure. */
#ifndef XPORT_TOOLS_PEERS_SIDE_H
#define XPORT_TOOLS_PEERS_SIDE_H

#include <stdbool.h>

/* The commands see $PORT, which is free, and $CPU0 and $CPU1. */
typedef struct side {
    const char *name;
    const char *server; /* listens on $PORT; may be NULL */
    const char *client;
    const char *reader; /* turns the client's output into one number */
    double scale;       /* from that number to seconds, or to messages or bytes a second */
} side;

/* Confines this process and its children to its first two CPUs. False if it has fewer. */
bool side_take_cpus(void);

/* Runs it once. NaN if a command fails, or the figure is not finite and above zero. */
double side_measure(const side *which);

#endif
