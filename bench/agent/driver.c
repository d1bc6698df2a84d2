#include "bench/agent/driver.h"

#include "bench/base/spec.h"

const driver *driver_for(const char *spec) {
    return spec_is_floor(spec) ? &floor_driver : &library_driver;
}
