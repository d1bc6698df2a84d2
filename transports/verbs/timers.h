/* InfiniBand's encodings of its two timers. Each rounds `*ns` up to a time that has a code. */
#ifndef XPORT_TRANSPORTS_VERBS_TIMERS_H
#define XPORT_TRANSPORTS_VERBS_TIMERS_H

#include <stdint.h>

/* Codes 1 to 31 are 10, 20, 30, 40, 60, 80, 120 us and so on; 0 is the longest, 655.36 ms. */
static inline uint8_t verbs_rnr_code(uint64_t *ns) {
    for (unsigned code = 1;; code++) {
        const uint64_t step =
            code == 1 ? 10000 : (code % 2 ? UINT64_C(15000) : 10000) << (code / 2);
        if (step < *ns && code < 32) continue;
        *ns = step;
        return (uint8_t)(code % 32);
    }
}

/* 4.096 us times 2 to the code; 0 would mean no timeout at all. */
static inline uint8_t verbs_ack_code(uint64_t *ns) {
    uint8_t code = 1;
    while (code < 31 && UINT64_C(4096) << code < *ns) code++;
    *ns = UINT64_C(4096) << code;
    return code;
}

#endif
