/* Units that only a broken peer would send. */
#ifndef XPORT_TESTS_WRAPPERS_FORGE_H
#define XPORT_TESTS_WRAPPERS_FORGE_H

#include "core/unit.h"
#include "core/xport.h"

/* Sends any unit, with a sequence number `ahead` of the one that is due. */
int forge_unit(xp_conn *conn, uint32_t kind, uint16_t ahead, const void *body, uint32_t len);

/* Offers `len` bytes that the backend was never given, under a ticket of the caller's choice. */
int forge_offer(xp_conn *conn, uint64_t len, uint64_t ticket);

/* The next poll offers `count` messages on `conn`, and those that the application answers arrive
 * whole, but for the first, which never does. One connection at a time. */
void forge_overtaken_payload(xp_conn *conn, uint16_t count);

#endif
