#include "bench/agent/driver.h"

#include <string.h>

#include "bench/base/must.h"

/* The first whose prefix fits takes a spec. The library's is empty, so it stays last. */
static const driver *const drivers[] = {
    &floor_driver,
    &library_driver,
};

const driver *driver_for(const char *spec) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(drivers) && strstr(spec, drivers[i]->prefix) != spec) i++;
    return drivers[i];
}
