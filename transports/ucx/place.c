#include "transports/ucx/place.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/roce.h"

#define LINE_MAX_LEN 64

const ucx_place ucx_shared_memory = {.family = AF_UNSPEC, .gid_index = -1};

/* False if there is no such file. An unused GID's attributes exist but read as "". */
static bool read_line(const char *path, char out[LINE_MAX_LEN]) {
    FILE *file = fopen(path, "re");
    if (file == NULL) return false;
    if (fgets(out, LINE_MAX_LEN, file) == NULL) out[0] = '\0';
    out[strcspn(out, "\n")] = '\0';
    (void)fclose(file);
    return true;
}

typedef struct rdma_port {
    char device[UCX_NAME_MAX];
    long number;
} rdma_port;

static bool read_gid_file(const rdma_port *port, const char *folder, int32_t index,
                          char out[LINE_MAX_LEN]) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/sys/class/infiniband/%s/ports/%ld/%s/%d", port->device,
                   port->number, folder, index);
    return read_line(path, out);
}

/* A RoCE v2 GID is the IP address, with IPv4 mapped into IPv6. */
static int32_t find_gid(const rdma_port *port, const xp_address *local) {
    const struct in6_addr wanted = xp_address_host(local);
    char line[LINE_MAX_LEN];
    for (int32_t index = 0; read_gid_file(port, "gids", index, line); index++) {
        struct in6_addr gid;
        if (inet_pton(AF_INET6, line, &gid) == 1 && memcmp(&gid, &wanted, sizeof gid) == 0 &&
            read_gid_file(port, "gid_attrs/types", index, line) && strcmp(line, "RoCE v2") == 0)
            return index;
    }
    return -1;
}

/* InfiniBand's GIDs hold no address, but an IPoIB interface names its adapter and port. */
static bool is_port_of(const rdma_port *port, const char *interface) {
    char path[PATH_MAX];
    char line[LINE_MAX_LEN];
    (void)snprintf(path, sizeof path, "/sys/class/net/%s/device/infiniband/%s", interface,
                   port->device);
    if (access(path, F_OK) != 0) return false;
    (void)snprintf(path, sizeof path, "/sys/class/net/%s/dev_port", interface);
    return read_line(path, line) && strtol(line, NULL, 10) + 1 == port->number;
}

static uint32_t roce_mtu(const char *interface) {
    char path[PATH_MAX];
    char line[LINE_MAX_LEN];
    (void)snprintf(path, sizeof path, "/sys/class/net/%s/mtu", interface);
    return read_line(path, line) ? xp_roce_mtu(strtoul(line, NULL, 10)) : 0;
}

static bool holds(const char *resource_device, const xp_address *local, ucx_place *place) {
    const char *colon = strchr(resource_device, ':');
    if (colon == NULL) return false;
    rdma_port port = {.number = strtol(colon + 1, NULL, 10)};
    memcpy(port.device, resource_device, (size_t)(colon - resource_device));
    place->gid_index = find_gid(&port, local);
    return place->gid_index >= 0 || is_port_of(&port, place->interface);
}

/* A sysfs shows the network namespace of whoever mounted it, which need not be ours. */
static int check_in_sysfs(const char *interface, xp_error *why) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/sys/class/net/%s", interface);
    if (access(path, F_OK) == 0) return 0;
    return xp_error_set(why, -ENODEV,
                        "UCX finds interfaces in /sys/class/net, which lacks %s: mount a sysfs in "
                        "this network namespace, as ip netns exec does",
                        interface);
}

int ucx_place_find(ucx_place *out, const xp_address *local, const ucx_resources *allowed,
                   xp_error *why) {
    char interface[XP_NAME_MAX];
    char text[XP_ADDRESS_MAX];
    if (!xp_address_interface(local, interface)) {
        if (errno != EADDRNOTAVAIL) return xp_error_errno(why, "cannot list the interfaces");
        return xp_error_set(why, -EADDRNOTAVAIL, "no interface holds %s",
                            xp_address_format(local, text));
    }
    *out = (ucx_place){.family = local->any.sa_family, .gid_index = -1};
    (void)snprintf(out->interface, sizeof out->interface, "%s", interface);
    for (size_t i = 0; i < allowed->count; i++) {
        const ucx_resource *resource = &allowed->all[i];
        if (resource->wire != XP_WIRE_RDMA || !holds(resource->device, local, out)) continue;
        (void)snprintf(out->rdma, sizeof out->rdma, "%s", resource->device);
        if (out->gid_index >= 0) out->roce_mtu = roce_mtu(interface);
        return 0;
    }
    return check_in_sysfs(interface, why);
}

static void configure_shared_memory(const ucx_resources *allowed, const ucx_config *config,
                                    ucp_config_t *ucp) {
    char tls[UCX_VALUE_MAX] = "";
    /* posix is the same queue as sysv. Beside it, it would only cost each worker 4 MiB of /dev/shm,
     * and leave that there if the process is killed while UCX fills it. */
    const char *spare = ucx_resources_have(allowed, "sysv", "memory") ? "posix" : "";
    for (size_t i = 0; i < allowed->count; i++) {
        const ucx_resource *resource = &allowed->all[i];
        if (resource->wire == XP_WIRE_SHM && strcmp(resource->transport, spare) != 0)
            ucx_list_add(tls, resource->transport);
    }
    (void)ucp_config_modify(ucp, "TLS", tls);
    /* Without these, endpoints that report a failed peer get no shared memory and no single-copy
     * rendezvous. The control socket supplies what they only claim: see ucx_control_is_open(). */
    ucx_config_prefer(config, ucp, "MM_", "ERROR_HANDLING", "y");
    ucx_config_prefer(config, ucp, "CMA_", "MEMORY_INVALIDATE", "y");
}

static void choose_devices(const ucx_place *place, const ucx_resources *allowed,
                           const ucx_config *config, ucp_config_t *ucp) {
    const bool by_user = ucx_config_is_set(config, "NET_DEVICES");
    const bool rdma_anywhere = place->rdma[0] == '\0' && !(allowed->wires & UCX_WIRE(XP_WIRE_TCP));
    char devices[UCX_VALUE_MAX] = "";
    if (place->rdma[0] != '\0') ucx_list_add(devices, place->rdma);
    for (size_t i = 0; i < allowed->count; i++) {
        const ucx_resource *resource = &allowed->all[i];
        if (resource->wire != XP_WIRE_SHM && (by_user || rdma_anywhere))
            ucx_list_add(devices, resource->device);
    }
    /* UCX sets a connection up only through the device that holds the address. */
    if (!by_user || place->rdma[0] == '\0') ucx_list_add(devices, place->interface);
    (void)ucp_config_modify(ucp, "NET_DEVICES", devices);
    if (place->gid_index >= 0 && !by_user) {
        char index[LINE_MAX_LEN];
        (void)snprintf(index, sizeof index, "%d", place->gid_index);
        ucx_config_prefer(config, ucp, "IB_", "GID_INDEX", index);
    }
}

/* With no RDMA port at the address, TCP carries the set-up. Lanes are checked afterwards. */
static void set_up_over_tcp(const ucx_resources *allowed, const ucx_config *config,
                            ucp_config_t *ucp) {
    ucx_config_prefer(config, ucp, "", "SOCKADDR_TLS_PRIORITY", "tcp");
    if (allowed->wires & UCX_WIRE(XP_WIRE_TCP)) return;
    char tls[UCX_VALUE_MAX] = "tcp";
    for (size_t i = 0; i < allowed->count; i++) ucx_list_add(tls, allowed->all[i].transport);
    (void)ucp_config_modify(ucp, "TLS", tls);
}

void ucx_place_configure(const ucx_place *place, const ucx_resources *allowed,
                         const ucx_config *config, ucp_config_t *ucp) {
    if (place->family == AF_UNSPEC) {
        configure_shared_memory(allowed, config, ucp);
        return;
    }
    choose_devices(place, allowed, config, ucp);
    if (place->family == AF_INET6) ucx_config_prefer(config, ucp, "TCP_", "AF_PRIO", "inet6");
    /* UCX's probes would end an idle connection by a deadline of their own, whatever `timeout` is.
     * The control socket and our own pings find a dead peer. */
    ucx_config_prefer(config, ucp, "", "KEEPALIVE_INTERVAL", "inf");
    if (place->rdma[0] == '\0') set_up_over_tcp(allowed, config, ucp);
}
