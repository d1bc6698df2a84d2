#include "bench/measure/payload.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

/* Odd, and with no zero byte: each word differs from the one before in every position. */
#define WORD_STEP UINT64_C(0x9e3779b97f4a7c15)

static uint64_t first_word(uint64_t stream, uint64_t number) {
    const uint64_t key = htole64(number);
    return XXH3_64bits_withSeed(&key, sizeof key, stream);
}

void payload_fill(void *data, size_t len, uint64_t stream, uint64_t number) {
    uint8_t *bytes = data;
    uint64_t word = first_word(stream, number);
    size_t at = 0;
    for (; at + sizeof word <= len; at += sizeof word, word += WORD_STEP) {
        const uint64_t stored = htole64(word);
        memcpy(bytes + at, &stored, sizeof stored);
    }
    for (; at < len; at++, word >>= 8) bytes[at] = (uint8_t)word;
}

size_t payload_check(const void *data, size_t len, uint64_t stream, uint64_t number) {
    const uint8_t *bytes = data;
    uint64_t word = first_word(stream, number);
    size_t at = 0;
    for (; at + sizeof word <= len; at += sizeof word, word += WORD_STEP) {
        const uint64_t stored = htole64(word);
        if (memcmp(bytes + at, &stored, sizeof stored) != 0) break;
    }
    for (; at < len && bytes[at] == (uint8_t)word; at++) word >>= 8;
    return at;
}

void payload_read(const void *data, size_t len) {
    const volatile uint64_t digest = XXH3_64bits(data, len);
    (void)digest;
}
