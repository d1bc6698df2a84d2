#ifndef XPORT_BENCH_MEASURE_PLACEMENT_H
#define XPORT_BENCH_MEASURE_PLACEMENT_H

#include <stdbool.h>

#include "core/xport.h"

/* Chooses the CPU of a machine's rank number `index` among those that this process may use: whole
 * cores near `interface` (which may be ""), then other cores, then their sibling threads, and then
 * round again. Returns its number, having bound the process to it if `bind`. */
int placement_choose(uint32_t index, const char *interface, bool bind, xp_error *why);

#endif
