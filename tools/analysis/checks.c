#include "tools/analysis/checks.h"

#include <hwloc.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/analysis/checks_peers.h"

#define DEFAULT_PREFIX "fe80:0000:0000:0000"
#define RDMA_MTU_MAX 4096
#define READ_REQUEST_USUAL 512 /* PCIe's value after a reset */
#define LOCKED_MEMORY_LOW (1024.0 * 1024 * 1024)

typedef struct subject {
    const char *name; /* of the host */
    json_t *host;
    json_t *port; /* NULL in a check of the whole host */
    json_t *odd_mtus;
    json_t *odd_traits;
} subject;

/* The evidence as a new string, or NULL if all is well. Unknown numbers are NaN, and so every
 * comparison is written to be false for them. */
typedef json_t *check_test(const subject *at);

static size_t active_ports(json_t *host, const char *key, const char *text) {
    size_t count = 0;
    const char *name = NULL;
    json_t *port = NULL;
    json_object_foreach(json_object_get(host, "rdma"), name, port) {
        count += text_is(port, "state", "ACTIVE") && text_is(port, key, text);
    }
    return count;
}

static bool has_rdma(json_t *host) {
    return json_object_size(json_object_get(host, "rdma")) > 0;
}

static bool lacks_manager(const json_t *port) {
    return text_is(port, "protocol", "InfiniBand") && text_is(port, "state", "INIT");
}

/* Most adapters have two ports and one cable. A port that nobody gave an address, beside one that
 * works, is such a spare. */
static bool is_spare(json_t *host, const json_t *port) {
    return text_is(port, "state", "DOWN") && active_ports(host, "state", "ACTIVE") &&
           !json_object_get(json_object_get(host, "interfaces"), get_text(port, "interface"));
}

static json_t *port_down(const subject *at) {
    const json_t *port = at->port;
    if (text_is(port, "state", "ACTIVE") || text_is(port, "state", "") || lacks_manager(port))
        return NULL;
    return json_sprintf("the port is %s (%s)", get_text(port, "state"),
                        get_text(port, "physical_state"));
}

static json_t *no_subnet_manager(const subject *at) {
    if (!lacks_manager(at->port)) return NULL;
    return json_string("the link is up, but no subnet manager has activated the port");
}

static json_t *default_prefix(const subject *at) {
    const size_t count = active_ports(at->host, "subnet_prefix", DEFAULT_PREFIX);
    if (count < 2) return NULL;
    return json_sprintf(
        "%zu active ports have the default subnet prefix fe80::, so software cannot tell whether "
        "they reach the same fabric",
        count);
}

static json_t *small_roce_mtu(const subject *at) {
    const double mtu = get_real(at->port, "active_mtu");
    if (!text_is(at->port, "protocol", "RoCE") || get_flag(at->port, "software") ||
        !(mtu < RDMA_MTU_MAX) || mtu == get_real(at->port, "max_mtu"))
        return NULL;
    return json_sprintf("the RoCE MTU is %.0f, which can halve the bandwidth of RDMA READ", mtu);
}

static json_t *mtus_differ(const subject *at) {
    return json_incref(json_object_get(at->odd_mtus, at->name));
}

static json_t *pcie_degraded(const subject *at) {
    const double speed = get_real(at->port, "pcie_gt_per_s");
    const double width = get_real(at->port, "pcie_width");
    const double max_speed = get_real(at->port, "pcie_max_gt_per_s");
    const double max_width = get_real(at->port, "pcie_max_width");
    if (!(speed * width < max_speed * max_width)) return NULL;
    return json_sprintf("PCIe runs at %g GT/s x%g, and the adapter can do %g GT/s x%g", speed,
                        width, max_speed, max_width);
}

static json_t *pcie_too_slow(const subject *at) {
    const double speed = get_real(at->port, "pcie_gt_per_s");
    const double line_code = speed < 8 ? 8.0 / 10 : 128.0 / 130;
    const double bus = speed * line_code * get_real(at->port, "pcie_width");
    const double link = get_real(at->port, "link_bits_per_s") / 1e9;
    if (!(bus < link)) return NULL;
    return json_sprintf("PCIe carries at most %.0f Gb/s, and the port %.0f Gb/s", bus, link);
}

static json_t *small_read_request(const subject *at) {
    const double bytes = get_real(at->port, "pcie_read_request_bytes");
    if (!(bytes < READ_REQUEST_USUAL)) return NULL;
    return json_sprintf("the adapter at %s reads memory %.0f bytes at a time",
                        get_text(at->port, "pci_address"), bytes);
}

static json_t *low_locked_memory(const subject *at) {
    const double bytes = get_real(at->host, "locked_memory_bytes");
    if (!has_rdma(at->host) || !(bytes < LOCKED_MEMORY_LOW)) return NULL;
    return json_sprintf("a process may lock only %.0f KiB, and RDMA buffers count against that",
                        bytes / 1024);
}

static json_t *far_device(const subject *at) {
    const char *near = get_text(at->port, "local_cpus");
    const char *allowed = get_text(at->host, "cpus_allowed");
    const double node = get_real(at->port, "numa_node");
    if (!*near || !*allowed || !(node >= 0)) return NULL;
    hwloc_bitmap_t a = must(hwloc_bitmap_alloc());
    hwloc_bitmap_t b = must(hwloc_bitmap_alloc());
    const bool apart = !hwloc_bitmap_list_sscanf(a, near) &&
                       !hwloc_bitmap_list_sscanf(b, allowed) && !hwloc_bitmap_intersects(a, b);
    hwloc_bitmap_free(b);
    hwloc_bitmap_free(a);
    if (!apart) return NULL;
    return json_sprintf(
        "the adapter is on NUMA node %.0f (CPUs %s), but ranks may use only CPUs %s", node, near,
        allowed);
}

/* With hardware-managed states, "powersave" only means that the preference decides. */
static json_t *power_saving(const subject *at) {
    const json_t *host = at->host;
    if (text_is(host, "governor", "") || text_is(host, "governor", "performance") ||
        text_is(host, "governor", "userspace") || text_is(host, "energy_preference", "performance"))
        return NULL;
    return json_sprintf("the CPU governor is %s, which slows ranks that sleep",
                        get_text(host, "governor"));
}

static json_t *ucx_without_rdma(const subject *at) {
    if (!has_rdma(at->host) || !json_is_false(json_object_get(at->host, "ucx_rdma"))) return NULL;
    return json_sprintf("UCX %s loaded no RDMA module, so it falls back to TCP",
                        get_text(at->host, "ucx_version"));
}

static json_t *host_differs(const subject *at) {
    return json_incref(json_object_get(at->odd_traits, at->name));
}

typedef enum check_scope { OF_HOST, OF_PORT } check_scope;

static const struct {
    const char *name;
    check_scope scope;
    check_test *test;
    const char *remedy;
} checks[] = {
    {"port_down", OF_PORT, port_down,
     "Check the cable and the switch port; on Ethernet, also 'ip link set INTERFACE up'."},
    {"no_subnet_manager", OF_PORT, no_subnet_manager,
     "Start opensm on one host of the fabric, or enable the switch's subnet manager."},
    {"default_subnet_prefix", OF_HOST, default_prefix,
     "If they are on separate fabrics, give each its own subnet_prefix in opensm.conf."},
    {"small_roce_mtu", OF_PORT, small_roce_mtu,
     "Run 'ip link set INTERFACE mtu 9000' on every host, once the switches allow it."},
    {"mtus_differ", OF_HOST, mtus_differ, "Set one MTU on all hosts and switches."},
    {"pcie_degraded", OF_PORT, pcie_degraded,
     "Reseat the adapter or move it to a faster slot, and check the slot's settings in the BIOS."},
    {"pcie_too_slow", OF_PORT, pcie_too_slow,
     "Expect no more than PCIe carries, or use a slot and adapter with more or faster lanes."},
    {"small_read_request", OF_PORT, small_read_request,
     "Raise MaxReadReq in the BIOS or by the driver's option (ib_mthca: tune_pci=1), or try "
     "'setpci -s ADDRESS CAP_EXP+8.w=5000:7000' for 4096."},
    {"low_locked_memory", OF_HOST, low_locked_memory,
     "Set memlock to unlimited in /etc/security/limits.conf, or LimitMEMLOCK=infinity for the "
     "service that starts ranks."},
    {"far_device", OF_PORT, far_device,
     "Give the job CPUs of the adapter's node ('numactl --cpunodebind'), or use a nearer adapter."},
    {"power_saving", OF_HOST, power_saving, "Run 'cpupower frequency-set -g performance'."},
    {"ucx_without_rdma", OF_HOST, ucx_without_rdma,
     "Install UCX's InfiniBand module (libuct_ib) or build UCX --with-verbs, and check "
     "UCX_MODULES."},
    {"host_differs", OF_HOST, host_differs,
     "Make the hosts alike, or measure this one against another with --direction both."},
};

static void apply(json_t *problems, const subject *at, const char *port) {
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        json_t *evidence =
            checks[i].scope == (port ? OF_PORT : OF_HOST) ? checks[i].test(at) : NULL;
        if (!evidence) continue;
        json_array_append_new(
            problems, json_pack("{ss ss ss? so ss}", "check", checks[i].name, "host", at->name,
                                "port", port, "evidence", evidence, "remedy", checks[i].remedy));
    }
}

json_t *checks_run(json_t *hosts) {
    json_t *problems = json_array();
    subject at = {.odd_mtus = peers_departures(hosts, TRAIT_MTU),
                  .odd_traits = peers_departures(hosts, TRAIT_OTHER)};
    json_object_foreach(hosts, at.name, at.host) {
        const char *port = NULL;
        json_object_foreach(json_object_get(at.host, "rdma"), port, at.port) {
            if (!is_spare(at.host, at.port)) apply(problems, &at, port);
        }
        at.port = NULL;
        apply(problems, &at, NULL);
    }
    json_decref(at.odd_mtus);
    json_decref(at.odd_traits);
    return problems;
}

static const struct {
    const char *key;
    const char *why;
} needed[] = {
    {"governor", "the kernel shows no cpufreq policy, as in most virtual machines"},
    {"locked_memory_bytes", "/proc is not readable"},
    {"cpus_allowed", "/proc is not readable"},
    {"rdma_core_version", "libibverbs was not loaded, or its file name has no version"},
    {"ucx_version", "UCX or its plugin was not loaded"},
    {"state", "sysfs does not show it"},
    {"subnet_prefix", "sysfs does not show it"},
    {"active_mtu", "libibverbs could not open the device"},
    {"numa_node", "the firmware names none, as on most hosts with one node"},
    {"pcie_gt_per_s", "the link is hidden, as in most virtual machines"},
    {"pcie_width", "the link is hidden, as in most virtual machines"},
    {"pcie_read_request_bytes", "PCI configuration space needs root"},
};

static void add_unread(json_t *out, const char *host, const char *port, const json_t *values) {
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (!json_is_null(json_object_get(values, needed[i].key))) continue;
        json_array_append_new(out, json_pack("{ss ss? ss ss}", "host", host, "port", port, "key",
                                             needed[i].key, "why", needed[i].why));
    }
}

json_t *checks_unread(json_t *hosts) {
    json_t *out = json_array();
    const char *name = NULL;
    json_t *host = NULL;
    json_object_foreach(hosts, name, host) {
        add_unread(out, name, NULL, host);
        const char *key = NULL;
        json_t *port = NULL;
        json_object_foreach(json_object_get(host, "rdma"), key, port) {
            if (!is_spare(host, port)) add_unread(out, name, key, port);
        }
    }
    return out;
}
