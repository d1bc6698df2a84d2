#include <ifaddrs.h>
#include <linux/capability.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/base/json.h"
#include "bench/environment/environment.h"
#include "bench/environment/sysfs.h"

static json_t *field_text(const char *root, const char *name, const char *label) {
    char line[SYSFS_LINE_MAX];
    const char *text = sysfs_field(root, name, label, line);
    return new_text(*text ? text : NULL);
}

static void add_cpu(json_t *host, const char *root) {
    json_t *model = field_text(root, "proc/cpuinfo", "model name");
    if (json_is_null(model)) model = field_text(root, "proc/cpuinfo", "CPU part"); /* arm64 */
    json_object_set_new(host, "cpu", model);
    json_object_set_new(host, "cpus_allowed",
                        field_text(root, "proc/self/status", "Cpus_allowed_list"));
    json_object_set_new(host, "numa_nodes", sysfs_text(root, "sys/devices/system/node/online"));
    char policy[SYSFS_LINE_MAX];
    snprintf(policy, sizeof policy, "%s/sys/devices/system/cpu/cpu%ld/cpufreq", root,
             strtol(get_text(host, "cpus_allowed"), NULL, 10));
    json_object_set_new(host, "governor", sysfs_text(policy, "scaling_governor"));
    if (!sysfs_has(policy, "energy_performance_preference")) return;
    json_object_set_new(host, "energy_preference",
                        sysfs_text(policy, "energy_performance_preference"));
}

/* CAP_IPC_LOCK lifts the limit, but only in the first user namespace, which maps every ID. */
static json_t *locked_memory(const char *root) {
    char line[SYSFS_LINE_MAX];
    const uint64_t held = strtoull(sysfs_field(root, "proc/self/status", "CapEff", line), NULL, 16);
    if (held >> CAP_IPC_LOCK & 1 &&
        strstr(sysfs_field(root, "proc/self/uid_map", "", line), "4294967295")) {
        return json_string("unlimited");
    }
    const char *soft = sysfs_field(root, "proc/self/limits", "Max locked memory", line);
    if (*soft == 'u') return json_string("unlimited");
    return *soft ? new_count(strtoull(soft, NULL, 10)) : json_null();
}

static json_t *ucx_settings(void) {
    json_t *settings = json_object();
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || strncmp(*entry, "UCX_", strlen("UCX_")) != 0) continue;
        json_t *whole = new_text(*entry);
        json_object_setn_new(settings, json_string_value(whole), (size_t)(equals - *entry),
                             new_text(equals + 1));
        json_decref(whole);
    }
    return settings;
}

json_t *environment_read(const char *root) {
    json_t *host = json_pack("{so}", "kernel", sysfs_text(root, "proc/sys/kernel/osrelease"));
    add_cpu(host, root);
    json_object_update_new(
        host, json_pack("{so sn sn sn so s{} so}", "locked_memory_bytes", locked_memory(root),
                        "rdma_core_version", "ucx_version", "ucx_rdma", "ucx_settings",
                        ucx_settings(), "interfaces", "rdma", sysfs_rdma_ports(root)));
    return host;
}

void environment_add_interface(json_t *host, const char *root, const char *name) {
    const sysfs_path net = sysfs_join(sysfs_join(root, "sys/class/net").text, name);
    const bool physical = sysfs_has(net.text, "device");
    /* A VLAN or a bond has the rate of the adapters under it. A veth makes one up. */
    glob_t lower = sysfs_glob(net.text, "lower_*/device");
    const bool software = !physical && !lower.gl_pathc;
    globfree(&lower);
    const double rate = sysfs_number(net.text, "speed") * 1e6;
    json_t *out = json_pack("{sb so so}", "software", software, "link_bits_per_s",
                            !software && rate > 0 ? sysfs_count(rate) : json_null(), "mtu",
                            sysfs_count(sysfs_number(net.text, "mtu")));
    if (physical) sysfs_add_device(out, sysfs_join(net.text, "device").text);
    json_object_set_new(json_object_get(host, "interfaces"), name, out);
}

static bool can_carry(const struct sockaddr *address) {
    if (!address || address->sa_family != AF_INET6) return address && address->sa_family == AF_INET;
    struct sockaddr_in6 v6;
    memcpy(&v6, address, sizeof v6);
    return !IN6_IS_ADDR_LINKLOCAL(&v6.sin6_addr);
}

json_t *environment_survey(void) {
    json_t *host = environment_read("");
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all)) return host;
    for (struct ifaddrs *one = all; one; one = one->ifa_next) {
        one->ifa_name[strcspn(one->ifa_name, ":")] = '\0'; /* eth0:1 is a label on eth0 */
        if (can_carry(one->ifa_addr)) environment_add_interface(host, "", one->ifa_name);
    }
    freeifaddrs(all);
    return host;
}
