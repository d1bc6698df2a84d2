/* RDMA ports, from the files of the kernel's Documentation/ABI/stable/sysfs-class-infiniband. */
#include <stdio.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/textfile.h"
#include "bench/environment/sysfs.h"
#include "core/roce.h"

#define NODE_RNIC 4
#define GIDS_READ 16
#define PREFIX_LENGTH 19 /* fe80:0000:0000:0000 */

/* "4: ACTIVE" gives "ACTIVE". */
static json_t *state_name(const char *port, const char *name) {
    char line[SYSFS_LINE_MAX];
    const char *colon = strstr(sysfs_field(port, name, "", line), ": ");
    return new_text(colon ? colon + 2 : NULL);
}

static const char *protocol_of(const char *device, const char *port) {
    char line[SYSFS_LINE_MAX];
    if (sysfs_number(device, "node_type") == NODE_RNIC) return "iWARP";
    const char *layer = sysfs_field(port, "link_layer", "", line);
    if (!strcmp(layer, "Ethernet")) return "RoCE";
    return strcmp(layer, "InfiniBand") ? NULL : "InfiniBand";
}

/* Up to FDR, InfiniBand names its rates before the line code. Ethernet only borrows the names. */
static double data_rate(const char *port, bool infiniband) {
    char line[SYSFS_LINE_MAX];
    const char *text = infiniband ? sysfs_field(port, "rate", "", line) : "";
    const double rate = sysfs_number(port, "rate") * 1e9;
    if (strstr(text, "SDR") || strstr(text, "DDR") || strstr(text, "QDR")) return rate * 8 / 10;
    return strstr(text, "FDR)") ? rate * 64 / 66 : rate;
}

/* RoCE names its interface in the GID table. IPoIB hangs under the same PCI device. */
static json_t *interface_of(const char *device, const char *port) {
    json_t *name = sysfs_text(port, "gid_attrs/ndevs/0");
    glob_t nets = sysfs_glob(device, "device/net/*");
    for (size_t i = 0; i < nets.gl_pathc && json_is_null(name); i++) {
        if (sysfs_number(nets.gl_pathv[i], "dev_port") + 1 == strtod(basename(port), NULL)) {
            name = new_text(basename(nets.gl_pathv[i]));
        }
    }
    globfree(&nets);
    return name;
}

/* The table lists each address once for each type, and has holes. */
static json_t *newest_gid_type(const char *port) {
    char best[XP_NAME_MAX] = "";
    for (int i = 0; i < GIDS_READ; i++) {
        char type[XP_NAME_MAX];
        if (textfile_line(type, sizeof type, "%s/gid_attrs/types/%d", port, i) &&
            (!*best || strstr(type, "v2"))) {
            memcpy(best, type, sizeof best);
        }
    }
    return new_text(*best ? best : NULL);
}

static json_t *roce_mtu(double interface_mtu) {
    const uint32_t mtu = interface_mtu > 0 ? xp_roce_mtu((uint64_t)interface_mtu) : 0;
    return mtu ? new_count(mtu) : json_null();
}

static void add_subnet(json_t *out, const char *port) {
    char prefix[PREFIX_LENGTH + 1];
    const bool known = textfile_line(prefix, sizeof prefix, "%s/gids/0", port);
    json_object_set_new(out, "subnet_prefix", new_text(known ? prefix : NULL));
    json_object_set_new(out, "sm_lid", sysfs_count(sysfs_number(port, "sm_lid")));
}

static json_t *read_port(const char *root, const char *device, const char *port) {
    const char *protocol = protocol_of(device, port);
    const bool infiniband = protocol && !strcmp(protocol, "InfiniBand");
    const bool software = !sysfs_has(device, "device");
    json_t *out = json_pack("{ss? sb so so so so so}", "protocol", protocol, "software", software,
                            "state", state_name(port, "state"), "physical_state",
                            state_name(port, "phys_state"), "gid_type", newest_gid_type(port),
                            "interface", interface_of(device, port), "max_mtu", json_null());
    /* A port that is down still shows a rate. */
    const bool rated = !software && !text_is(out, "state", "DOWN");
    json_object_set_new(out, "link_bits_per_s",
                        rated ? sysfs_count(data_rate(port, infiniband)) : json_null());
    const sysfs_path net =
        sysfs_join(sysfs_join(root, "sys/class/net").text, get_text(out, "interface"));
    const double mtu = sysfs_number(net.text, "mtu");
    json_object_set_new(out, "interface_mtu", sysfs_count(mtu));
    /* Only libibverbs tells the others' MTU. */
    const bool roce = protocol && !strcmp(protocol, "RoCE");
    json_object_set_new(out, "active_mtu", roce ? roce_mtu(mtu) : json_null());
    if (infiniband) add_subnet(out, port);
    if (software) return out;
    json_object_set_new(out, "firmware", sysfs_text(device, "fw_ver"));
    sysfs_add_device(out, sysfs_join(device, "device").text);
    return out;
}

json_t *sysfs_rdma_ports(const char *root) {
    json_t *all = json_object();
    glob_t devices = sysfs_glob(root, "sys/class/infiniband/*");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        const char *device = devices.gl_pathv[i];
        glob_t ports = sysfs_glob(device, "ports/*");
        for (size_t j = 0; j < ports.gl_pathc; j++) {
            char key[2 * XP_NAME_MAX];
            snprintf(key, sizeof key, "%s:%s", basename(device), basename(ports.gl_pathv[j]));
            json_object_set_new(all, key, read_port(root, device, ports.gl_pathv[j]));
        }
        globfree(&ports);
    }
    globfree(&devices);
    return all;
}
