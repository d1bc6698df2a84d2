/* What is compared with what, and the target of each comparison. */
#ifndef XPORT_TOOLS_PEERS_ROWS_H
#define XPORT_TOOLS_PEERS_ROWS_H

#include "tools/peers/side.h"

#define PEERS_MAX 3

typedef enum quantity { LATENCY, MESSAGE_RATE, BANDWIDTH } quantity;

typedef enum contrast {
    RATIO,      /* ours / peer */
    ADDED_NS,   /* ours - peer */
    OVER_FLOOR, /* (ours - floor) / (peer - floor) */
} contrast;

typedef struct peer_row {
    const char *name; /* NULL ends the table */
    const char *measure;
    quantity figure;
    contrast by;
    double target; /* the most for a latency, otherwise the least */
    side ours;
    side peers[PEERS_MAX]; /* the one with the best median counts */
    side floor;
} peer_row;

extern const peer_row host_rows[];
extern const peer_row lab_rows[];

#endif
