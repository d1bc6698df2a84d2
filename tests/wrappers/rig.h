/* A rig is a few contexts ("nodes") in one process, all moved by one of the three ways to wait. */
#ifndef XPORT_TESTS_WRAPPERS_RIG_H
#define XPORT_TESTS_WRAPPERS_RIG_H

#include <pthread.h>
#include <stdbool.h>

#include "core/xport.h"

#define RIG_NODES_MAX 8

/* The two that sleep poll a node again only when the library wakes it, so a lost wake-up stalls. */
typedef enum rig_wait {
    RIG_SPIN,  /* xp_poll(0) on each node in turn */
    RIG_SLEEP, /* a thread for each node, in xp_poll(-1) */
    RIG_ARM,   /* xp_arm(), then poll() on all the descriptors */
} rig_wait;

typedef struct rig_node {
    struct rig *rig;
    xp_ctx *ctx;
    char address[XP_ADDRESS_MAX]; /* once it listens */
    bool stopped;                 /* set it and the node is not polled */
    bool defer_accept;            /* set it and a REQUEST awaits end_accept() */
    struct rig_end *ends;         /* newest first; they outlive their connections */
    int handled;
    int fd; /* from xp_arm(), or -1 */
} rig_node;

typedef struct rig {
    rig_wait wait;
    rig_node nodes[RIG_NODES_MAX];
    size_t node_count;
    uint64_t events;
    char fault[XP_ERROR_MAX + 128]; /* the first breach of the contract, or empty */
    pthread_mutex_t lock;           /* held while a handler or a condition runs */
} rig;

void rig_init(rig *self, rig_wait wait);
void rig_destroy(rig *self);

/* NULL, with a fault, if the context does not open. */
rig_node *rig_open(rig *self, const char *spec);

/* xp_close() with whatever is under way. */
void rig_close(rig_node *node);

/* One xp_poll(), whose result it returns. */
int rig_poll(rig_node *node, int timeout_ms);

/* Moves the nodes until `done`. False on a fault, or after `patience_ms` without any event. */
typedef bool rig_condition(void *arg);
bool rig_run(rig *self, rig_condition *done, void *arg, int patience_ms);

/* For a hook: gives the other nodes time to fall asleep. */
void rig_dawdle(rig *self);

/* Records a fault unless `holds`, which it returns. */
bool rig_require(rig *self, bool holds, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
