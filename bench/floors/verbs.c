/* floor-verbs: bare post and poll on one queue pair, as perftest does. It is a plugin. */
#include <endian.h>
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "bench/floors/floor.h"

#define SENDS 128U
#define RECEIVES 512U
#define POLL_BATCH 16
#define INLINE_MAX 220U
#define IN_FLIGHT_BYTES ((size_t)4 << 20) /* so that a round ends soon */
#define READS 16
#define RNR_CODE 12 /* 640 us; librdmacm's would be 655 ms */
#define RESOLVE_MS 5000
#define PAGE ((size_t)4096)

typedef struct verbs_end {
    floor_end base;
    struct rdma_cm_id *listener;
    struct rdma_cm_id *id;
    struct ibv_pd *pd;
    struct ibv_cq *cq;
    struct ibv_mr *mr;
    uint32_t len;  /* at least 1: a WRITE is noticed by its last byte */
    size_t stride; /* the region is the bytes to send, then those received */
    struct ibv_sge out, in;
    struct ibv_send_wr request;
    struct ibv_recv_wr receive;
    uint64_t depth, signal_every;
    uint64_t posted, signalled, completed, arrived;
    uint8_t seen;
} verbs_end;

static int verbs_probe(xp_error *why) {
    int count = 0;
    struct ibv_device **devices = ibv_get_device_list(&count);
    if (devices) ibv_free_device_list(devices);
    return devices && count ? 0 : xp_error_set(why, -ENODEV, "no RDMA device");
}

static int failed(verbs_end *self, const char *action) {
    xp_error_errno(self->base.why, "cannot %s%s", action,
                   errno == ENOMEM ? " (see ulimit -l)" : "");
    return -1;
}

static int cannot_pin(verbs_end *self, size_t bytes) {
    struct rlimit limit;
    if (errno != ENOMEM || getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return failed(self, "pin the buffers");
    return xp_error_set(self->base.why, -ENOMEM,
                        "cannot pin the buffers (%zu bytes): the locked-memory limit is %zu bytes; "
                        "raise it (ulimit -l), or use smaller sizes",
                        bytes, (size_t)limit.rlim_cur);
}

/* Without an event channel, librdmacm's calls wait for their own events. */
static int find_peer(verbs_end *self) {
    floor_end *end = &self->base;
    xp_address address = end->listens ? end->local : end->peer;
    struct rdma_cm_id *id = NULL;
    address.v4.sin_port = 0;
    if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP)) return failed(self, "open librdmacm");
    if (!end->listens) {
        self->id = id;
        if (floor_hear(end, &address.v4.sin_port, sizeof address.v4.sin_port)) return -ECONNRESET;
        return rdma_resolve_addr(id, NULL, &address.any, RESOLVE_MS) ||
                       rdma_resolve_route(id, RESOLVE_MS)
                   ? failed(self, "reach the other rank by RDMA")
                   : 0;
    }
    if (rdma_bind_addr(id, &address.any) || !id->verbs || rdma_listen(id, 1)) {
        xp_error_set(end->why, -ENODEV, "no RDMA device has this rank's address");
        return -1;
    }
    const uint16_t port = rdma_get_src_port(id);
    if (floor_tell(end, &port, sizeof port)) return -ECONNRESET;
    if (rdma_get_request(id, &self->id)) return failed(self, "accept the other rank");
    self->listener = id; /* it cannot go until the request is answered */
    return 0;
}

static int create_queues(verbs_end *self) {
    static const int remote[] = {[FLOOR_SEND] = 0,
                                 [FLOOR_WRITE] = IBV_ACCESS_REMOTE_WRITE,
                                 [FLOOR_READ] = IBV_ACCESS_REMOTE_READ};
    struct ibv_context *device = self->id->verbs;
    const floor_op op = self->base.op;
    const bool iwarp = device->device->transport_type == IBV_TRANSPORT_IWARP;
    uint8_t *pages = floor_map(&self->base, 2 * self->stride);
    if (!pages) return -ENOMEM;
    self->pd = ibv_alloc_pd(device);
    self->cq = ibv_create_cq(device, SENDS + RECEIVES, NULL, NULL, 0);
    if (!self->pd || !self->cq) return failed(self, "create RDMA queues");
    self->mr = (ibv_reg_mr)(self->pd, pages, 2 * self->stride,
                            IBV_ACCESS_LOCAL_WRITE | remote[op] |
                                (iwarp && op == FLOOR_READ ? IBV_ACCESS_REMOTE_WRITE : 0));
    if (!self->mr) return cannot_pin(self, 2 * self->stride);
    self->out = (struct ibv_sge){(uintptr_t)pages, self->len, self->mr->lkey};
    self->in = (struct ibv_sge){(uintptr_t)pages + self->stride, self->len, self->mr->lkey};
    for (uint32_t room = op != FLOOR_READ && self->len <= INLINE_MAX ? self->len : 0;; room = 0) {
        struct ibv_qp_init_attr wanted = {.send_cq = self->cq,
                                          .recv_cq = self->cq,
                                          .cap = {SENDS, RECEIVES, 1, 1, room},
                                          .qp_type = IBV_QPT_RC};
        self->request.send_flags = room ? IBV_SEND_INLINE : 0;
        if (rdma_create_qp(self->id, self->pd, &wanted) == 0) return 0;
        if (!room) return failed(self, "create a queue pair");
    }
}

static void post_receive(verbs_end *self) {
    struct ibv_recv_wr *bad = NULL;
    errno = ibv_post_recv(self->id->qp, &self->receive, &bad);
    if (errno) failed(self, "post a receive");
}

static int join(verbs_end *self) {
    struct ibv_device_attr device;
    struct ibv_port_attr port;
    if (ibv_query_device(self->id->verbs, &device) ||
        ibv_query_port(self->id->verbs, self->id->port_num, &port)) {
        return failed(self, "query the RDMA device");
    }
    if (self->len > port.max_msg_sz) {
        return xp_error_set(self->base.why, -EMSGSIZE, "the device's messages end at %u bytes",
                            port.max_msg_sz);
    }
    uint8_t reads = (uint8_t)MIN(READS, MIN(device.max_qp_rd_atom, device.max_qp_init_rd_atom));
    if (self->base.listens) reads = MIN(reads, self->id->event->param.conn.responder_resources);
    struct rdma_conn_param param = {.responder_resources = reads,
                                    .initiator_depth = reads,
                                    .retry_count = 6,
                                    .rnr_retry_count = 7};
    if ((self->base.listens ? rdma_accept : rdma_connect)(self->id, &param))
        return failed(self, "connect by RDMA");
    ibv_modify_qp(self->id->qp, &(struct ibv_qp_attr){.min_rnr_timer = RNR_CODE},
                  IBV_QP_MIN_RNR_TIMER);
    return 0;
}

static int verbs_enter(floor_end *end) {
    static const enum ibv_wr_opcode opcodes[] = {[FLOOR_SEND] = IBV_WR_SEND,
                                                 [FLOOR_WRITE] = IBV_WR_RDMA_WRITE,
                                                 [FLOOR_READ] = IBV_WR_RDMA_READ};
    verbs_end *self = (verbs_end *)end;
    const bool reads = end->op == FLOOR_READ;
    *self = (verbs_end){.base = *end, .len = (uint32_t)MAX(end->size, 1), .depth = SENDS};
    self->stride = roundup(self->len, PAGE);
    while (self->depth > 2 && self->depth * self->len > IN_FLIGHT_BYTES) self->depth /= 2;
    self->signal_every = reads && !end->streams ? 1 : MAX(self->depth / 4, 1);
    if (find_peer(self) || create_queues(self)) return end->why->code;
    self->receive = (struct ibv_recv_wr){.sg_list = &self->in, .num_sge = 1};
    for (uint32_t i = 0; i < RECEIVES && end->op == FLOOR_SEND; i++) post_receive(self);
    uint64_t place[] = {htole64(reads ? self->out.addr : self->in.addr), htole64(self->mr->rkey)};
    if (end->why->code || join(self) || floor_swap(end, place, sizeof place)) return end->why->code;
    self->request.opcode = opcodes[end->op];
    self->request.sg_list = reads ? &self->in : &self->out;
    self->request.num_sge = 1;
    self->request.wr.rdma.remote_addr = le64toh(place[0]);
    self->request.wr.rdma.rkey = (uint32_t)le64toh(place[1]);
    return 0;
}

static void verbs_leave(floor_end *end) {
    const verbs_end *self = (verbs_end *)end;
    void *pages = self->mr->addr;
    rdma_destroy_qp(self->id);
    ibv_dereg_mr(self->mr);
    floor_unmap(pages, 2 * self->stride);
    ibv_destroy_cq(self->cq);
    ibv_dealloc_pd(self->pd);
    rdma_destroy_id(self->id);
    if (self->listener) rdma_destroy_id(self->listener);
}

static void reap(verbs_end *self) {
    struct ibv_wc done[POLL_BATCH];
    const int count = ibv_poll_cq(self->cq, POLL_BATCH, done);
    for (int i = 0; i < count; i++) {
        if (done[i].status != IBV_WC_SUCCESS) {
            xp_error_set(self->base.why, -EIO, "a work request failed: %s",
                         ibv_wc_status_str(done[i].status));
        } else if (done[i].wr_id) {
            if (self->base.op == FLOOR_READ) self->arrived += done[i].wr_id - self->completed;
            self->completed = done[i].wr_id;
        } else {
            self->arrived++;
            post_receive(self);
        }
    }
}

static void post(verbs_end *self, struct ibv_send_wr *request, bool signalled) {
    struct ibv_send_wr *bad = NULL;
    request->wr_id = ++self->posted;
    if (signalled) self->signalled = self->posted;
    request->send_flags =
        (request->send_flags & IBV_SEND_INLINE) | (signalled ? IBV_SEND_SIGNALED : 0U);
    errno = ibv_post_send(self->id->qp, request, &bad);
    if (errno) failed(self, "post a send");
}

static volatile uint8_t *last_byte(const struct ibv_sge *part) {
    return (uint8_t *)(uintptr_t)part->addr + part->length - 1;
}

static bool verbs_send(floor_end *end) {
    verbs_end *self = (verbs_end *)end;
    if (self->posted - self->completed >= self->depth - (self->depth == SENDS)) {
        reap(self);
        return false;
    }
    if (end->op == FLOOR_WRITE && !end->streams) ++*last_byte(&self->out);
    post(self, &self->request, self->posted + 1 - self->signalled >= self->signal_every);
    return true;
}

static uint64_t verbs_poll(floor_end *end) {
    verbs_end *self = (verbs_end *)end;
    if (end->op == FLOOR_WRITE && *last_byte(&self->in) != self->seen) {
        self->seen++;
        return 1;
    }
    reap(self);
    const uint64_t arrived = self->arrived;
    self->arrived = 0;
    return arrived;
}

/* An empty, signalled WRITE in the last slot vouches for the requests before it. */
static bool verbs_flushed(floor_end *end) {
    verbs_end *self = (verbs_end *)end;
    if (self->posted != self->signalled)
        post(self, &(struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE}, true);
    reap(self);
    return self->completed == self->posted;
}

static void verbs_describe(floor_end *end, xp_conn_info *out) {
    static const char *const names[] = {
        [FLOOR_SEND] = "SEND", [FLOOR_WRITE] = "WRITE", [FLOOR_READ] = "READ"};
    const verbs_end *self = (verbs_end *)end;
    struct ibv_qp_attr attr = {0};
    ibv_query_qp(self->id->qp, &attr, IBV_QP_PATH_MTU | IBV_QP_AV, &(struct ibv_qp_init_attr){0});
    out->port = self->id->port_num;
    out->mtu = attr.path_mtu ? 128U << attr.path_mtu : 0;
    out->gid_index = attr.ah_attr.is_global ? attr.ah_attr.grh.sgid_index : -1;
    snprintf(out->device, sizeof out->device, "%s", ibv_get_device_name(self->id->verbs->device));
    snprintf(out->detail, sizeof out->detail, "%s", names[end->op]);
}

__attribute__((visibility("default"))) const floor_wire xp_floor = {.size = sizeof(verbs_end),
                                                                    .probe = verbs_probe,
                                                                    .enter = verbs_enter,
                                                                    .leave = verbs_leave,
                                                                    .send = verbs_send,
                                                                    .poll = verbs_poll,
                                                                    .flushed = verbs_flushed,
                                                                    .describe = verbs_describe};
