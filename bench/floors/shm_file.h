/* The file behind floor-shm. It never has a name, so no way of ending a rank leaves it behind. */
#ifndef XPORT_BENCH_FLOORS_SHM_FILE_H
#define XPORT_BENCH_FLOORS_SHM_FILE_H

#include "bench/floors/floor.h"

/* Both ends call it, and get a descriptor of the same `len` zeroed bytes, or end->why->code. */
int shm_file_open(floor_end *end, size_t len);

#endif
