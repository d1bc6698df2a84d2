#include "transports/verbs/record.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "transports/verbs/barrier.h"

#define FLAG UINT64_C(0x5ea15ea15ea15ea1) /* no byte is zero, so a part of it never passes */

static __attribute__((noinline)) uint64_t hash_long(const uint8_t *bytes, uint32_t len) {
    return XXH3_64bits(bytes, len);
}

/* For a body of 1 to 8 bytes, XXH3 is shorter than a call to it. */
static XP_INLINE uint64_t hash_of(const uint8_t *record, uint32_t body_len) {
    const uint32_t len = XP_HEADER_SIZE + body_len;
    return XP_LIKELY(len > 8 && len <= 16) ? XXH3_64bits(record, len) : hash_long(record, len);
}

static XP_INLINE uint64_t seal_of(const uint8_t *record, uint32_t body_len, verbs_seal seal,
                                  uint64_t position) {
    if (seal == VERBS_SEAL_FLAG) return FLAG;
    return (hash_of(record, body_len) ^ position) | 1U;
}

static inline uint64_t load_placed(const uint8_t *at) {
    return le64toh(*(const volatile uint64_t *)(const void *)at);
}

__attribute__((flatten)) void verbs_record_write(uint8_t *to, xp_header header, const void *body,
                                                 verbs_seal seal, uint64_t position) {
    const uint32_t len = xp_header_len(header);
    uint8_t *const seal_at = to + verbs_record_size(len) - sizeof(uint64_t);
    xp_store64(seal_at - sizeof(uint64_t), 0);
    xp_store64(to, header);
    xp_copy_small(to + XP_HEADER_SIZE, body, len);
    xp_store64(seal_at, seal_of(to, len, seal, position));
}

__attribute__((flatten)) xp_header verbs_record_read(const uint8_t *at, uint32_t room,
                                                     verbs_seal seal, uint64_t position) {
    const xp_header header = load_placed(at);
    const uint32_t len = xp_header_len(header);
    if (!header || verbs_record_size(len) > room) return 0;
    const uint64_t placed = load_placed(at + verbs_record_size(len) - sizeof placed);
    if (!placed) return 0;
    verbs_after_device_write();
    if (placed != seal_of(at, len, seal, position)) return 0;
    /* The first look may have caught half a header, whose length led to the wrong place. */
    __asm__ volatile("" ::: "memory");
    return load_placed(at) == header ? header : 0;
}
