/* Where an agent listens when its peers are on other hosts. */
#ifndef XPORT_BENCH_AGENT_DATA_ADDRESS_H
#define XPORT_BENCH_AGENT_DATA_ADDRESS_H

#include "core/address.h"

/* The first of these that is the host's own and not loopback: what `login`, a [USER@]HOST, resolves
 * to here; the address that ssh came in on; the only address that the host has. */
int data_address_find(const char *login, xp_address *out, xp_error *why);

/* Whether it is neither loopback nor link-local. */
bool data_address_is_routable(const xp_address *address);

#endif
