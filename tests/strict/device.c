/* The imitated devices, their advertised limits, and calls that fail on request. */
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/strict/layer.h"

#undef ibv_query_port

#define GIB (1U << 30)

static const strict_device devices[] = {
    {"strict", 220, 128, GIB, 16384, 32767, .placement = AS_IT_COMES},
    {"ordered", 96, 16, GIB, 16384, 32767, .placement = TAIL_LAST},
    {"scrambled", 220, 16, GIB, 16384, 32767, .placement = TAIL_FIRST},
    {"tiny", 0, 2, 65536, 16, 1024, .no_windows = true},
    {"no_srq", 96, 16, GIB, 16384, 32767, .no_srq = true},
    {"iwarp", 48, 16, GIB, 16384, 32767, .iwarp = true},
};

strict_device strict_imitated;
strict_tally strict_seen;
struct ibv_context_ops strict_real;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int (*real_query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);
static uint32_t calls_until_failure;
static bool failed;
static void *objects;

int strict_lock(void) {
    return pthread_mutex_lock(&lock);
}

void strict_unlock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

void strict_breach(const char *rule) {
    fprintf(stderr, "device '%s': %s\n", strict_imitated.name, rule);
    abort();
}

strict_tally strict_read(void) {
    LOCKED;
    return strict_seen;
}

void strict_reset_peaks(void) {
    LOCKED;
    strict_seen.longest = strict_seen.most_reads = 0;
}

void strict_fail_call(uint32_t nth) {
    calls_until_failure = nth;
    failed = false;
}

bool strict_failed(void) {
    return failed;
}

/* librdmacm opens devices and domains too, which are not ours to count or break. */
bool strict_from_plugin(const void *caller) {
    Dl_info info;
    return dladdr(caller, &info) && strstr(info.dli_fname, "libxport-verbs");
}

bool strict_refuses(const void *caller) {
    if (!calls_until_failure || !strict_from_plugin(caller) || --calls_until_failure) return false;
    failed = true;
    errno = ENOMEM;
    return true;
}

static int by_address(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *strict_made(void *object, const void *caller) {
    LOCKED;
    strict_seen.objects +=
        object && strict_from_plugin(caller) && tsearch(object, &objects, by_address);
    return object;
}

int strict_gone(const void *object, int rc) {
    LOCKED;
    if (!tdelete(object, &objects, by_address)) return rc;
    strict_require(rc == 0, "an object was destroyed while others depend on it");
    strict_seen.objects--;
    return rc;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
                      size_t size) {
    const int rc = real_query_port(context, port, attr, size);
    if (attr->max_msg_sz > strict_imitated.message_max)
        attr->max_msg_sz = strict_imitated.message_max;
    return rc;
}

static void choose_device(void) {
    const char *const name = getenv("XPORT_TEST_DEVICE");
    size_t i = 0;
    while (name && strcmp(devices[i].name, name) != 0) {
        strict_require(++i < sizeof devices / sizeof *devices, "XPORT_TEST_DEVICE names no device");
    }
    strict_imitated = devices[i];
}

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device) {
    LOCKED;
    if (strict_refuses(CALLER)) return NULL;
    struct ibv_context *const context = REAL(ibv_open_device)(device);
    if (!context || !strict_from_plugin(CALLER)) return context;
    choose_device();
    device->transport_type = strict_imitated.iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
    strict_real = context->ops;
    strict_wrap_memory(&context->ops);
    strict_wrap_traffic(&context->ops);
    struct verbs_context *const extended = verbs_get_ctx(context);
    strict_require(extended != NULL, "the provider is too old");
    real_query_port = extended->query_port;
    extended->query_port = query_port;
    return strict_made(context, CALLER);
}

EXPORT int ibv_close_device(struct ibv_context *context) {
    return strict_gone(context, REAL(ibv_close_device)(context));
}

EXPORT int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr) {
    const int rc = REAL(ibv_query_device)(context, device_attr);
    if (!strict_from_plugin(CALLER)) return rc;
    device_attr->max_qp_rd_atom = (int)strict_imitated.reads_served;
    device_attr->max_qp_wr = (int)strict_imitated.queue_max;
    device_attr->max_cqe = (int)strict_imitated.cq_max;
    if (strict_imitated.no_srq) device_attr->max_srq = device_attr->max_srq_wr = 0;
    if (strict_imitated.no_windows)
        device_attr->device_cap_flags &= ~(unsigned)IBV_DEVICE_MEM_WINDOW;
    return rc;
}

EXPORT int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode op, uint32_t flags) {
    return strict_imitated.placement == TAIL_LAST && op == IBV_WR_RDMA_WRITE && !flags &&
           qp->state == IBV_QPS_RTS;
}
