#include "bench/agent/data_address.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

bool data_address_is_routable(const xp_address *address) {
    if (address->any.sa_family == AF_INET) {
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
    }
    const struct in6_addr *host = &address->v6.sin6_addr;
    return !IN6_IS_ADDR_LOOPBACK(host) && !IN6_IS_ADDR_LINKLOCAL(host);
}

static bool take(const struct sockaddr *any, xp_address *out) {
    if (!any || (any->sa_family != AF_INET && any->sa_family != AF_INET6)) return false;
    *out = (xp_address){0};
    memcpy(out, any, any->sa_family == AF_INET ? sizeof out->v4 : sizeof out->v6);
    return data_address_is_routable(out);
}

static bool resolves_to_own(const char *name, xp_address *out) {
    struct addrinfo *all = NULL;
    if (!*name || getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &all)) {
        return false;
    }
    char interface[XP_NAME_MAX];
    bool found = false;
    for (const struct addrinfo *one = all; one && !found; one = one->ai_next) {
        found = take(one->ai_addr, out) && xp_address_interface(out, interface);
    }
    freeaddrinfo(all);
    return found;
}

static bool ssh_came_in_on(xp_address *out) {
    const char *ends = getenv("SSH_CONNECTION");
    char server[64];
    return ends && sscanf(ends, "%*s %*s %63s", server) == 1 && resolves_to_own(server, out);
}

/* Leaves the last of them in `out`. */
static unsigned count_own(const struct ifaddrs *all, sa_family_t family, xp_address *out) {
    unsigned count = 0;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        xp_address address;
        if (!(one->ifa_flags & IFF_UP) || !take(one->ifa_addr, &address)) continue;
        if (address.any.sa_family != family) continue;
        *out = address;
        count++;
    }
    return count;
}

int data_address_find(const char *login, xp_address *out, xp_error *why) {
    const char *at = strrchr(login, '@');
    if (resolves_to_own(at ? at + 1 : login, out) || ssh_came_in_on(out)) return 0;
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all)) return xp_error_errno(why, "cannot list this host's addresses");
    unsigned count = count_own(all, AF_INET, out);
    if (!count) count = count_own(all, AF_INET6, out);
    freeifaddrs(all);
    if (count == 1) return 0;
    return xp_error_set(why, -EADDRNOTAVAIL,
                        "cannot choose a data address: the host has %u besides loopback, and its "
                        "name resolves to none of them; give %s=DATA_ADDRESS in --hosts",
                        count, login);
}
