#include "bench/measure/seat.h"

#include <errno.h>
#include <sys/param.h>

/* A longer gap between two readings of the clock means that another process had the core. */
#define GAP_MAX_NS UINT64_C(20000)

int seat_suspect(seat *place, uint32_t peer, int rc) {
    if (rc == -ECONNRESET || rc == -ECONNREFUSED || rc == -EPIPE || rc == -ENOTCONN ||
        rc == -ETIMEDOUT || rc == -EIO) {
        place->lost_peer = peer;
    }
    return rc;
}

void seat_spin(seat *place) {
    uint64_t last = clock_now();
    for (uint64_t spent = 0; spent < place->params.compute;) {
        const uint64_t now = clock_now();
        spent += MIN(now - last, GAP_MAX_NS);
        last = now;
        seat_advance(place);
    }
}
