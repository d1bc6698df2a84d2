/* The unit: what core hands a backend to carry. A header, then a body; all little-endian. */
#ifndef XPORT_CORE_UNIT_H
#define XPORT_CORE_UNIT_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define XP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define XP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define XP_COLD __attribute__((cold, noinline))
#define XP_INLINE inline __attribute__((always_inline))

typedef enum xp_unit_kind {
    /* These take a sequence number and a credit, and are acted on in order. */
    XP_UNIT_MESSAGE = 1, /* body: one message */
    XP_UNIT_PACK,        /* body: messages, each behind a 32-bit length */
    XP_UNIT_OFFER,       /* body: a 64-bit message length, then the backend's ticket */
    XP_UNIT_FIN,         /* nothing more will be sent */
    /* These are acted on as they arrive. */
    XP_UNIT_HELLO,   /* body: version and limits */
    XP_UNIT_CREDIT,  /* only the header's `ack` matters */
    XP_UNIT_BYE,     /* your FIN and all before it were delivered; repeated once yours is heard */
    XP_UNIT_PING,    /* are you there? */
    XP_UNIT_PONG,    /* yes */
    XP_UNIT_BACKEND, /* this and above: a backend's own, never shown to core */
} xp_unit_kind;

/* Bits 0-7: kind. 8-31: body length. 32-47: sequence number. 48-63: `ack`, the count of the
 * peer's units that have been consumed, which returns their credits. */
typedef uint64_t xp_header;

#define XP_HEADER_SIZE 8U
#define XP_TICKET_MAX 24U
#define XP_OFFER_BODY_MAX (8U + XP_TICKET_MAX)
#define XP_PACK_PREFIX 4U

static inline xp_header xp_header_make(uint32_t kind, uint32_t len, uint16_t seq, uint16_t ack) {
    return (uint64_t)kind | (uint64_t)len << 8 | (uint64_t)seq << 32 | (uint64_t)ack << 48;
}

static inline xp_header xp_header_with_len(xp_header header, uint32_t len) {
    return (header & ~UINT64_C(0xffffff00)) | (uint64_t)len << 8;
}

static inline uint32_t xp_header_kind(xp_header header) {
    return (uint32_t)header & 0xffU;
}

static inline uint32_t xp_header_len(xp_header header) {
    return (uint32_t)header >> 8;
}

static inline uint16_t xp_header_seq(xp_header header) {
    return (uint16_t)(header >> 32);
}

static inline uint16_t xp_header_ack(xp_header header) {
    return (uint16_t)(header >> 48);
}

static inline uint32_t xp_load32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return le32toh(value);
}

static inline uint64_t xp_load64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return le64toh(value);
}

static inline void xp_store32(void *to, uint32_t value) {
    value = htole32(value);
    memcpy(to, &value, sizeof value);
}

static inline void xp_store64(void *to, uint64_t value) {
    value = htole64(value);
    memcpy(to, &value, sizeof value);
}

/* memcpy, without the call for 8 to 16 bytes, where the call would cost more than the copy. */
static inline void xp_copy_small(uint8_t *to, const uint8_t *from, size_t len) {
    if (len - 8 > 8) {
        memcpy(to, from, len);
        return;
    }
    memcpy(to, from, 8);
    memcpy(to + len - 8, from + len - 8, 8);
}

#endif
