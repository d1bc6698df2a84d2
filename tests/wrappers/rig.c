#include "tests/wrappers/rig.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/wrappers/end.h"

void rig_init(rig *self, rig_wait wait) {
    *self = (rig){.wait = wait, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void rig_destroy(rig *self) {
    for (size_t i = 0; i < self->node_count; i++) {
        rig_node *node = &self->nodes[i];
        rig_close(node);
        while (node->ends) {
            rig_end *next = node->ends->next;
            end_free(node->ends);
            node->ends = next;
        }
    }
}

rig_node *rig_open(rig *self, const char *spec) {
    if (self->node_count == RIG_NODES_MAX) abort();
    rig_node *node = &self->nodes[self->node_count];
    xp_error why = {0};
    const int status = xp_open(spec, &node->ctx, &why);
    if (!rig_require(self, status == 0, "xp_open(%s): %s", spec, why.text)) return NULL;
    node->rig = self;
    node->fd = -1;
    self->node_count++;
    return node;
}

void rig_close(rig_node *node) {
    xp_close(node->ctx);
    node->ctx = NULL;
    node->stopped = true;
}

static void handle(void *arg, const xp_event *event) {
    rig_node *node = arg;
    pthread_mutex_lock(&node->rig->lock);
    node->handled++;
    node->rig->events++;
    end_handle(node, event);
    pthread_mutex_unlock(&node->rig->lock);
}

int rig_poll(rig_node *node, int timeout_ms) {
    node->handled = 0;
    const int count = xp_poll(node->ctx, handle, node, timeout_ms);
    pthread_mutex_lock(&node->rig->lock);
    rig_require(node->rig, count == node->handled, "xp_poll() returned %d after %d events: %s",
                count, node->handled, xp_last_error(node->ctx)->text);
    pthread_mutex_unlock(&node->rig->lock);
    return count;
}

void rig_dawdle(rig *self) {
    if (self->wait != RIG_SLEEP) return;
    pthread_mutex_unlock(&self->lock);
    usleep(2000);
    pthread_mutex_lock(&self->lock);
}

bool rig_require(rig *self, bool holds, const char *format, ...) {
    if (holds || self->fault[0]) return holds;
    va_list args;
    va_start(args, format);
    vsnprintf(self->fault, sizeof self->fault, format, args);
    va_end(args);
    return false;
}
