#include "core/address.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/units.h"

/* Cuts `text` into host and port, in place. */
static bool split(char *text, const char **host, const char **port) {
    char *const colon = strrchr(text, ':');
    uint64_t number = 0;
    if (!colon || colon == text || !xp_parse_count(colon + 1, &number) || number > UINT16_MAX) {
        return false;
    }
    *colon = '\0';
    *port = colon + 1;
    *host = text;
    if (*text != '[') return !strchr(text, ':');
    if (colon[-1] != ']') return false;
    colon[-1] = '\0';
    *host = text + 1;
    return true;
}

int xp_address_parse(const char *text, xp_address *out, xp_error *why) {
    char copy[NI_MAXHOST];
    const char *host = NULL;
    const char *port = NULL;
    if (!text || snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy ||
        !split(copy, &host, &port)) {
        return xp_error_set(why, -EINVAL, "bad address '%.100s': use HOST:PORT or [IPV6]:PORT",
                            text ? text : "");
    }
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    const int rc = getaddrinfo(host, port, &hints, &found);
    if (rc) return xp_error_set(why, -ENXIO, "cannot resolve '%s': %s", host, gai_strerror(rc));
    memset(out, 0, sizeof *out);
    memcpy(out, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return 0;
}

const char *xp_address_format(const xp_address *address, char out[XP_ADDRESS_MAX]) {
    char host[INET6_ADDRSTRLEN + IF_NAMESIZE] = "?";
    char port[8] = "?";
    getnameinfo(&address->any, xp_address_size(address), host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(out, XP_ADDRESS_MAX, address->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
             port);
    return out;
}

socklen_t xp_address_size(const xp_address *address) {
    return address->any.sa_family == AF_INET6 ? sizeof address->v6 : sizeof address->v4;
}

struct in6_addr xp_address_host(const xp_address *address) {
    if (address->any.sa_family == AF_INET6) return address->v6.sin6_addr;
    struct in6_addr mapped = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(&mapped.s6_addr[12], &address->v4.sin_addr, sizeof address->v4.sin_addr);
    return mapped;
}

static bool is_loopback(const struct in6_addr *host) {
    return IN6_IS_ADDR_LOOPBACK(host) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

bool xp_address_is_loopback(const xp_address *address) {
    const struct in6_addr host = xp_address_host(address);
    return is_loopback(&host);
}

bool xp_address_is_wildcard(const xp_address *address) {
    if (address->any.sa_family == AF_INET6) return IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
    return address->v4.sin_addr.s_addr == INADDR_ANY;
}

bool xp_address_same_host(const xp_address *local, const xp_address *peer) {
    const struct in6_addr near = xp_address_host(local);
    const struct in6_addr far = xp_address_host(peer);
    return is_loopback(&far) || IN6_ARE_ADDR_EQUAL(&near, &far);
}

static bool holds(const struct ifaddrs *entry, const struct in6_addr *host) {
    if (is_loopback(host)) return entry->ifa_flags & IFF_LOOPBACK;
    const struct sockaddr *const any = entry->ifa_addr;
    if (!any || (any->sa_family != AF_INET && any->sa_family != AF_INET6)) return false;
    const struct in6_addr own = xp_address_host((const void *)any);
    return IN6_ARE_ADDR_EQUAL(&own, host);
}

static bool find_interface(const struct in6_addr *host, char out[XP_NAME_MAX]) {
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all)) return false;
    const struct ifaddrs *entry = all;
    while (entry && !holds(entry, host)) entry = entry->ifa_next;
    const bool found = entry != NULL;
    /* An alias is labelled "eth0:1". */
    if (found)
        snprintf(out, XP_NAME_MAX, "%.*s", (int)strcspn(entry->ifa_name, ":"), entry->ifa_name);
    freeifaddrs(all);
    if (!found) errno = EADDRNOTAVAIL;
    return found;
}

bool xp_address_interface(const xp_address *local, char out[XP_NAME_MAX]) {
    const struct in6_addr host = xp_address_host(local);
    return find_interface(&host, out);
}

bool xp_address_route(const xp_address *local, const xp_address *peer, char out[XP_NAME_MAX]) {
    if (xp_address_interface(peer, out)) return find_interface(&in6addr_loopback, out);
    return xp_address_interface(local, out);
}
