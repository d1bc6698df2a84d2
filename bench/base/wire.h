#ifndef XPORT_BENCH_BASE_WIRE_H
#define XPORT_BENCH_BASE_WIRE_H

#include <jansson.h>
#include <stdbool.h>

#include "core/xport.h"

/* Bit 1 << xp_wire for each member. Empty: any wire will do. */
typedef unsigned wire_set;

const char *wire_name(xp_wire wire);

/* The wires that a spec asks for by name. What it gets is read from its connections. */
wire_set wires_asked(const char *spec);

/* Of two saved links, whether the first should stand for a row: the network comes before loopback,
 * that before shared memory, and then the lower MTU. `other` may be NULL. */
bool link_outranks(const json_t *link, const json_t *other);

#endif
