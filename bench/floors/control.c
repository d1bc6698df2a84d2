#include <errno.h>
#include <sys/mman.h>

#include "bench/floors/floor.h"

static int ended(floor_end *end) {
    return xp_error_set(end->why, -ECONNRESET, "the connection to the other rank ended");
}

int floor_tell(floor_end *end, const void *bytes, size_t len) {
    return send(end->control, bytes, len, MSG_NOSIGNAL) == (ssize_t)len ? 0 : ended(end);
}

int floor_hear(floor_end *end, void *bytes, size_t len) {
    return recv(end->control, bytes, len, MSG_WAITALL) == (ssize_t)len ? 0 : ended(end);
}

int floor_swap(floor_end *end, void *bytes, size_t len) {
    const int rc = floor_tell(end, bytes, len);
    return rc ? rc : floor_hear(end, bytes, len);
}

void *floor_map(floor_end *end, size_t len) {
    void *pages =
        mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages != MAP_FAILED) return pages;
    xp_error_errno(end->why, "cannot map %zu bytes of buffers", len);
    return NULL;
}

void floor_unmap(void *pages, size_t len) {
    munmap(pages, len);
}
