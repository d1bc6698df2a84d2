/* What the parts of the strict layer share. One lock covers it all. */
#ifndef XPORT_TESTS_STRICT_LAYER_H
#define XPORT_TESTS_STRICT_LAYER_H

#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>

#include "core/list.h"
#include "tests/strict/strict.h"

#define EXPORT __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define CALLER __builtin_return_address(0)
#define LOCKED __attribute__((cleanup(strict_unlock), unused)) const int locked = strict_lock()

typedef enum strict_placement { AS_IT_COMES, TAIL_LAST, TAIL_FIRST } strict_placement;

typedef struct strict_device {
    const char *name;
    uint32_t inline_max;
    uint32_t reads_served;
    uint32_t message_max;
    uint32_t queue_max;
    uint32_t cq_max;
    bool no_srq;
    bool no_windows;
    bool iwarp;
    strict_placement placement; /* of the bytes of one WRITE */
} strict_device;

typedef struct strict_request {
    uint64_t id;
    bool read;
} strict_request;

typedef struct strict_qp {
    xp_list node;
    struct ibv_qp *qp;
    struct ibv_qp_cap cap;
    uint32_t peer;
    uint32_t reads_max, serves_max, reads;
    uint64_t posted, freed; /* sends */
    uint64_t messages;      /* of those, the ones that take a receive buffer */
    uint64_t receives_posted, receives_polled;
    bool passive;
    strict_request requests[];
} strict_qp;

typedef struct strict_cq {
    xp_list node;
    struct ibv_cq *cq;
    int64_t size;
    int64_t claimed; /* by every work request that could still complete */
    int held_count;  /* completions taken early from the real queue */
    struct ibv_wc held[];
} strict_cq;

extern strict_device strict_imitated;
extern strict_tally strict_seen;
extern struct ibv_context_ops strict_real;

int strict_lock(void);
void strict_unlock(const int *unused);
_Noreturn void strict_breach(const char *rule);
bool strict_from_plugin(const void *caller);
bool strict_refuses(const void *caller);
void *strict_made(void *object, const void *caller);
int strict_gone(const void *object, int rc);

static inline void strict_require(bool holds, const char *rule) {
    if (!holds) strict_breach(rule);
}

/* objects.c */
strict_qp *strict_find_qp(uint32_t number);
strict_cq *strict_cq_on(const struct ibv_context *context);

/* memory.c */
int strict_access(uint32_t lkey, uint64_t address, uint32_t len);
void strict_wrap_memory(struct ibv_context_ops *ops);

/* traffic.c */
void strict_wrap_traffic(struct ibv_context_ops *ops);
void strict_discard_completions(const strict_qp *queue);

#endif
