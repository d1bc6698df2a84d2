/* Any bytes in an eager-RDMA ring. */
#include "tests/fuzz/fuzz.h"
#include "transports/verbs/record.h"

#define ROOM 512U

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *ring = calloc(1, ROOM);
    REQUIRE(ring);
    for (verbs_seal seal = VERBS_SEAL_HASH; seal <= VERBS_SEAL_FLAG; seal++) {
        memcpy(ring, data, size < ROOM ? size : ROOM);
        const xp_header taken = verbs_record_read(ring, ROOM, seal, 0);
        REQUIRE(!taken || verbs_record_size(xp_header_len(taken)) <= ROOM);
        if (!size || verbs_record_size((uint32_t)size) > ROOM) continue;
        const xp_header header = xp_header_make(XP_UNIT_MESSAGE, (uint32_t)size, data[0], 0);
        verbs_record_write(ring, header, data, seal, 8 * size);
        REQUIRE(verbs_record_read(ring, ROOM, seal, 8 * size) == header);
        /* Not the length: the fuzzer can work out a seal, and plant it where another length leads.
         */
        ring[4 + data[0] % (4 + size)] ^= data[size - 1] | 1;
        REQUIRE(seal == VERBS_SEAL_FLAG || !verbs_record_read(ring, ROOM, seal, 8 * size));
    }
    free(ring);
    return 0;
}
