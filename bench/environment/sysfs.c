#include "bench/environment/sysfs.h"

#include <linux/pci_regs.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/base/json.h"
#include "bench/base/textfile.h"

#define CAPABILITIES_MAX 48 /* as many as fit, so that a looped list ends */

sysfs_path sysfs_join(const char *folder, const char *name) {
    sysfs_path path;
    const int length = snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    if (length >= (int)sizeof path.text) *path.text = '\0';
    return path;
}

bool sysfs_has(const char *folder, const char *name) {
    return access(sysfs_join(folder, name).text, F_OK) == 0;
}

glob_t sysfs_glob(const char *folder, const char *pattern) {
    glob_t found = {0};
    glob(sysfs_join(folder, pattern).text, 0, NULL, &found);
    return found;
}

json_t *sysfs_text(const char *folder, const char *name) {
    char line[SYSFS_LINE_MAX];
    return new_text(textfile_line(line, sizeof line, "%s/%s", folder, name) && *line ? line : NULL);
}

double sysfs_number(const char *folder, const char *name) {
    char line[SYSFS_LINE_MAX];
    if (!textfile_line(line, sizeof line, "%s/%s", folder, name)) return (double)NAN;
    char *end = NULL;
    const double number = strtod(line, &end);
    return end == line ? (double)NAN : number;
}

json_t *sysfs_count(double number) {
    return number >= 0 && number < (double)INT64_MAX ? new_count((uint64_t)number) : json_null();
}

/* The last part of a link's target. */
static json_t *sysfs_link(const char *folder, const char *name) {
    char target[SYSFS_LINE_MAX] = "";
    const ssize_t length = readlink(sysfs_join(folder, name).text, target, sizeof target - 1);
    return new_text(length > 0 ? basename(target) : NULL);
}

const char *sysfs_field(const char *folder, const char *name, const char *label,
                        char out[SYSFS_LINE_MAX]) {
    FILE *file = fopen(sysfs_join(folder, name).text, "re");
    if (!file) return "";
    bool found = false;
    while (!found && fgets(out, SYSFS_LINE_MAX, file)) found = !strncmp(out, label, strlen(label));
    fclose(file);
    if (!found) return "";
    out[strcspn(out, "\n")] = '\0';
    const char *rest = out + strlen(label);
    return rest + strspn(rest, " \t:");
}

/* The Device Control register, or -1. Without root, the file ends before the capabilities. */
static int device_control(const char *device) {
    uint8_t config[PCI_CFG_SPACE_SIZE];
    FILE *file = fopen(sysfs_join(device, "config").text, "re");
    if (!file) return -1;
    const size_t length = fread(config, 1, sizeof config, file);
    fclose(file);
    if (length < sizeof config) return -1;
    size_t at = config[PCI_CAPABILITY_LIST] & ~3U;
    for (int i = 0; i < CAPABILITIES_MAX && at && at + PCI_EXP_DEVCTL + 1 < length; i++) {
        if (config[at] == PCI_CAP_ID_EXP) {
            return config[at + PCI_EXP_DEVCTL] | config[at + PCI_EXP_DEVCTL + 1] << 8;
        }
        at = config[at + PCI_CAP_LIST_NEXT] & ~3U;
    }
    return -1;
}

static json_t *transfer_size(int control, int mask) {
    if (control < 0) return json_null();
    return json_integer(128 << ((control & mask) >> __builtin_ctz((unsigned)mask)));
}

/* A link that is not known has width 0 or 255. */
static json_t *lanes(const char *device, const char *name) {
    const double width = sysfs_number(device, name);
    return width >= 1 && width <= 32 ? sysfs_count(width) : json_null();
}

void sysfs_add_device(json_t *out, const char *device) {
    json_object_set_new(out, "driver", sysfs_link(device, "driver"));
    json_object_set_new(out, "numa_node", sysfs_count(sysfs_number(device, "numa_node")));
    json_object_set_new(out, "local_cpus", sysfs_text(device, "local_cpulist"));
    if (!sysfs_has(device, "config")) return;
    /* A virtual function has no link or transfer sizes of its own. */
    const sysfs_path function = sysfs_join(device, sysfs_has(device, "physfn") ? "physfn" : ".");
    const char *pci = function.text;
    const int control = device_control(pci);
    char line[SYSFS_LINE_MAX];
    const char *slot = sysfs_field(pci, "uevent", "PCI_SLOT_NAME=", line);
    json_object_update_new(
        out, json_pack("{so so so so so so so}", "pci_address", new_text(*slot ? slot : NULL),
                       "pcie_gt_per_s", new_real(sysfs_number(pci, "current_link_speed")),
                       "pcie_width", lanes(pci, "current_link_width"), "pcie_max_gt_per_s",
                       new_real(sysfs_number(pci, "max_link_speed")), "pcie_max_width",
                       lanes(pci, "max_link_width"), "pcie_read_request_bytes",
                       transfer_size(control, PCI_EXP_DEVCTL_READRQ), "pcie_payload_bytes",
                       transfer_size(control, PCI_EXP_DEVCTL_PAYLOAD)));
}
