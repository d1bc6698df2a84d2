/* Units that only a broken peer would send. */
#ifndef XPORT_TESTS_UCX_FORGE_H
#define XPORT_TESTS_UCX_FORGE_H

#include "core/xport.h"

/* Offers `len` bytes that were never given to UCX, under a ticket of the caller's choice. */
int forge_offer(xp_conn *conn, uint64_t len, uint64_t ticket);

#endif
