#ifndef XPORT_BENCH_BASE_WIRE_H
#define XPORT_BENCH_BASE_WIRE_H

#include "core/xport.h"

/* Bit 1 << xp_wire for each member. Empty: any wire will do. */
typedef unsigned wire_set;

const char *wire_name(xp_wire wire);

/* The wires that a spec asks for by name. What it gets is read from its connections. */
wire_set wires_asked(const char *spec);

#endif
