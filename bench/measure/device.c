#include "bench/measure/device.h"

#include <glob.h>
#include <ifaddrs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/textfile.h"
#include "core/address.h"

#define RDMA_CLASS "/sys/class/infiniband"
#define PORT_ACTIVE '4'

/* RoCE and iWARP name their interface in the GID table. IPoIB hangs under the same PCI device. */
static bool port_carries(const char *port, const char *interface) {
    char text[XP_NAME_MAX];
    if (textfile_line(text, sizeof text, "%s/gid_attrs/ndevs/0", port)) {
        return strcmp(text, interface) == 0;
    }
    return textfile_line(text, sizeof text, "%s/../../device/net/%s/dev_port", port, interface) &&
           strtol(text, NULL, 10) + 1 == strtol(strrchr(port, '/') + 1, NULL, 10);
}

static bool port_address(const char *port, const struct ifaddrs *all, int family, local_port *out) {
    char state[XP_NAME_MAX];
    if (!textfile_line(state, sizeof state, "%s/state", port) || state[0] != PORT_ACTIVE)
        return false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        if (!one->ifa_addr || one->ifa_addr->sa_family != family) continue;
        xp_address address = {0};
        memcpy(&address, one->ifa_addr, family == AF_INET ? sizeof address.v4 : sizeof address.v6);
        if (family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr)) continue;
        if (!port_carries(port, one->ifa_name)) continue;
        snprintf(out->interface, sizeof out->interface, "%s", one->ifa_name);
        xp_address_format(&address, out->address);
        return true;
    }
    return false;
}

bool device_find_rdma(local_port *out) {
    glob_t ports = {0};
    struct ifaddrs *all = NULL;
    bool found = false;
    if (glob(RDMA_CLASS "/*/ports/*", 0, NULL, &ports) == 0 && getifaddrs(&all) == 0) {
        for (size_t i = 0; i < ports.gl_pathc && !found; i++) {
            found = port_address(ports.gl_pathv[i], all, AF_INET, out) ||
                    port_address(ports.gl_pathv[i], all, AF_INET6, out);
        }
        freeifaddrs(all);
    }
    globfree(&ports);
    return found;
}

bool device_is_software(const char *name) {
    char path[PATH_MAX];
    char real[PATH_MAX];
    snprintf(path, sizeof path, RDMA_CLASS "/%s", name);
    return realpath(path, real) && strstr(real, "/devices/virtual/");
}
