/* The buffer of one send or receive, from the call until its event. */
#ifndef XPORT_TESTS_WRAPPERS_PARCEL_H
#define XPORT_TESTS_WRAPPERS_PARCEL_H

#include <stdbool.h>

#include "core/xport.h"

typedef struct parcel {
    struct parcel *next;
    uint8_t *data; /* at varying alignments, between guard bytes */
    size_t len;
    xp_mr *mr;
    uint8_t block[];
} parcel;

typedef struct parcel_queue {
    parcel *first;
    parcel *last;
} parcel_queue;

/* Bytes that follow from `seed`. */
void parcel_fill(uint8_t *data, size_t len, uint64_t seed);

/* Bytes that no other parcel holds. With `registrar`, they are registered; NULL if that fails. */
parcel *parcel_new(size_t len, xp_ctx *registrar);

/* Overwrites the bytes first, so that a library still reading them sends the wrong ones.
 * False if a guard was written or the registration is still in use. */
bool parcel_free(parcel *item);

void parcel_push(parcel_queue *queue, parcel *item);
parcel *parcel_pop(parcel_queue *queue);

#endif
