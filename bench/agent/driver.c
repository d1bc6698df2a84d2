#include "bench/agent/driver.h"

#include <string.h>

/* The last takes every spec. */
static const driver *const drivers[] = {
    &library_driver,
};

const driver *driver_for(const char *spec) {
    const driver *const *row = drivers;
    while (strncmp(spec, (*row)->prefix, strlen((*row)->prefix)) != 0) row++;
    return *row;
}
