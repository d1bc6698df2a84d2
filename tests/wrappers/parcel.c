#include "tests/wrappers/parcel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t guard[16] = "guard of parcel";

void parcel_fill(uint8_t *data, size_t len, uint64_t seed) {
    uint64_t word = seed * UINT64_C(0x9e3779b97f4a7c15);
    size_t at = 0;
    for (; at + sizeof word <= len; at += sizeof word) {
        memcpy(data + at, &word, sizeof word);
        word = word * UINT64_C(6364136223846793005) + 1;
    }
    memcpy(data + at, &word, len - at);
}

parcel *parcel_new(size_t len, xp_ctx *registrar) {
    static atomic_uint_fast64_t made;
    const uint64_t serial = ++made;
    const size_t offset = sizeof guard + serial % 7;
    const size_t size = offset + len + sizeof guard;
    parcel *item = malloc(sizeof *item + size);
    if (!item) abort();
    *item = (parcel){.data = item->block + offset, .len = len};
    memcpy(item->data - sizeof guard, guard, sizeof guard);
    parcel_fill(item->data, len, serial);
    memcpy(item->data + len, guard, sizeof guard);
    if (registrar && xp_register(registrar, item->block, size, &item->mr) != 0) {
        free(item);
        return NULL;
    }
    return item;
}

bool parcel_free(parcel *item) {
    const bool intact = memcmp(item->data - sizeof guard, guard, sizeof guard) == 0 &&
                        memcmp(item->data + item->len, guard, sizeof guard) == 0;
    const bool released = !item->mr || xp_deregister(item->mr) == 0;
    explicit_bzero(item->data, item->len);
    free(item);
    return intact && released;
}

void parcel_push(parcel_queue *queue, parcel *item) {
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
}

parcel *parcel_pop(parcel_queue *queue) {
    parcel *item = queue->first;
    if (item) queue->first = item->next;
    return item;
}
