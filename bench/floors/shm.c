/* floor-shm: a shared flag and one copy. A small message lies beside its flag, in one cache line.
 * A larger one is copied by the receiver out of the sender's buffer, which is itself shared. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/floors/shm_file.h"

#define LINE 64
#define SLOTS 1024U
#define IN_FLIGHT_BYTES ((size_t)16 << 20) /* so that a round ends soon */
#define PAGE ((size_t)4096)

typedef struct slot {
    _Alignas(LINE) _Atomic uint64_t number;
    uint8_t data[LINE - sizeof(uint64_t)];
} slot;

/* One direction. */
typedef struct lane {
    slot slots[SLOTS];
    _Alignas(2 * LINE) _Atomic uint64_t taken;
    _Alignas(PAGE) uint8_t buffer[];
} lane;

typedef struct shm_end {
    floor_end base;
    uint8_t *region;
    size_t lane_size;
    lane *out;
    lane *in;
    uint8_t *own;
    uint64_t window; /* a power of two */
    uint64_t sent;
    uint64_t allowed;
    uint64_t taken;
} shm_end;

static int attach(shm_end *self) {
    const size_t len = 2 * self->lane_size;
    const int fd = shm_file_open(&self->base, len);
    if (fd < 0) return fd;
    self->region = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    const int rc = self->region == MAP_FAILED
                       ? xp_error_errno(self->base.why, "cannot map %zu bytes of /dev/shm", len)
                       : 0;
    close(fd);
    return rc;
}

static int shm_enter(floor_end *end) {
    shm_end *self = (shm_end *)end;
    *self = (shm_end){
        .base = *end, .lane_size = sizeof(lane) + roundup(end->size, PAGE), .window = SLOTS};
    while (self->window > 2 && self->window * end->size > IN_FLIGHT_BYTES) self->window /= 2;
    const int rc = attach(self);
    if (rc) return rc;
    self->out = (lane *)(self->region + (end->listens ? 0 : self->lane_size));
    self->in = (lane *)(self->region + (end->listens ? self->lane_size : 0));
    self->own = floor_map(end, end->size + LINE);
    return end->why->code;
}

static void shm_leave(floor_end *end) {
    const shm_end *self = (shm_end *)end;
    munmap(self->region, 2 * self->lane_size);
    floor_unmap(self->own, end->size + LINE);
}

static bool shm_send(floor_end *end) {
    shm_end *self = (shm_end *)end;
    if (end->streams && self->sent == self->allowed) {
        self->allowed =
            atomic_load_explicit(&self->out->taken, memory_order_acquire) + self->window;
        if (self->sent == self->allowed) return false;
    }
    slot *next = &self->out->slots[self->sent % SLOTS];
    if (end->size <= sizeof next->data) memcpy(next->data, self->own, sizeof next->data);
    atomic_store_explicit(&next->number, ++self->sent, memory_order_release);
    return true;
}

static uint64_t shm_poll(floor_end *end) {
    shm_end *self = (shm_end *)end;
    const slot *next = &self->in->slots[self->taken % SLOTS];
    if (atomic_load_explicit(&next->number, memory_order_acquire) != self->taken + 1) return 0;
    if (end->size <= sizeof next->data) {
        memcpy(self->own, next->data, sizeof next->data);
    } else {
        memcpy(self->own, self->in->buffer, end->size);
    }
    if ((++self->taken & (self->window / 2 - 1)) == 0) {
        atomic_store_explicit(&self->in->taken, self->taken, memory_order_release);
    }
    return 1;
}

static void shm_describe(floor_end *end, xp_conn_info *out) {
    (void)end;
    snprintf(out->device, sizeof out->device, "memory");
}

const floor_wire floor_shm = {.size = sizeof(shm_end),
                              .enter = shm_enter,
                              .leave = shm_leave,
                              .send = shm_send,
                              .poll = shm_poll,
                              .describe = shm_describe};
