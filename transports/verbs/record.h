/* A unit as it lies in an eager-RDMA ring: header, body, zeros up to a multiple of 8, then a
 * 64-bit seal. The ring is zero wherever no record lies. */
#ifndef XPORT_TRANSPORTS_VERBS_RECORD_H
#define XPORT_TRANSPORTS_VERBS_RECORD_H

#include <stdbool.h>

#include "core/unit.h"

typedef enum verbs_seal {
    /* A hash of the unit and its place in the stream: right in any order of placement. */
    VERBS_SEAL_HASH,
    /* A constant: right only if the device places a WRITE's bytes in ascending order. */
    VERBS_SEAL_FLAG,
} verbs_seal;

static inline uint32_t verbs_record_size(uint32_t body_len) {
    return XP_HEADER_SIZE + ((body_len + 7U) & ~7U) + (uint32_t)sizeof(uint64_t);
}

/* `position` is the number of bytes that the ring has carried before this record. */
void verbs_record_write(uint8_t *to, xp_header header, const void *body, verbs_seal seal,
                        uint64_t position);

/* Whether the device has begun to place anything at `at`, which is 8-byte aligned. */
static inline bool verbs_record_begun(const uint8_t *at) {
    return *(const volatile uint64_t *)(const void *)at != 0;
}

/* The header of the record at `at` once all of it is in place, else 0. It reads at most `room`
 * bytes, whatever they hold. */
xp_header verbs_record_read(const uint8_t *at, uint32_t room, verbs_seal seal, uint64_t position);

#endif
