/* Blocking TCP sockets between the two ranks. Each returns a descriptor or a negative errno. */
#ifndef XPORT_BENCH_FLOORS_SOCKET_H
#define XPORT_BENCH_FLOORS_SOCKET_H

#include "bench/floors/floor.h"

/* Writes the bound address back. */
int floor_listen(xp_address *address, xp_error *why);

/* Only a caller that knows the launch's nonce is taken. */
int floor_accept(int listener, uint64_t nonce, xp_error *why);
int floor_dial(const xp_address *address, uint64_t nonce, xp_error *why);

#endif
