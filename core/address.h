/* Socket addresses, which name the two ends on every backend. */
#ifndef XPORT_CORE_ADDRESS_H
#define XPORT_CORE_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "core/xport.h"

typedef union xp_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
} xp_address;

/* "HOST:PORT" or "[IPV6]:PORT". */
int xp_address_parse(const char *text, xp_address *out, xp_error *why);
const char *xp_address_format(const xp_address *address, char out[XP_ADDRESS_MAX]);
socklen_t xp_address_size(const xp_address *address);
bool xp_address_is_wildcard(const xp_address *address);
bool xp_address_is_loopback(const xp_address *address);

/* Either family as an IPv6 address, so that a dual-stack socket's view compares equal. */
struct in6_addr xp_address_host(const xp_address *address);

/* Whether the two ends of a connection are one address, or loopback. */
bool xp_address_same_host(const xp_address *local, const xp_address *peer);

/* The interface that holds a local address. False sets errno: EADDRNOTAVAIL if none does. */
bool xp_address_interface(const xp_address *local, char out[XP_NAME_MAX]);

/* The interface that packets to `peer` really cross: loopback if `peer` is on this host. */
bool xp_address_route(const xp_address *local, const xp_address *peer, char out[XP_NAME_MAX]);

#endif
