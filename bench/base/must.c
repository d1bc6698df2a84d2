#include "bench/base/must.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *must(void *memory) {
    if (memory) return memory;
    fputs("xport: out of memory\n", stderr);
    _exit(STATUS_FAILED);
}

void *must_calloc(size_t count, size_t size) {
    return must(calloc(count ? count : 1, size));
}
