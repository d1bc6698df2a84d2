/* Attributes of the kernel as JSON values. Each is null if it cannot be read. */
#ifndef XPORT_BENCH_ENVIRONMENT_SYSFS_H
#define XPORT_BENCH_ENVIRONMENT_SYSFS_H

#include <glob.h>
#include <jansson.h>
#include <stdbool.h>

#define SYSFS_LINE_MAX 1024

typedef struct sysfs_path {
    char text[SYSFS_LINE_MAX];
} sysfs_path;

/* Empty, and so unreadable, if it is too long. */
sysfs_path sysfs_join(const char *folder, const char *name);
bool sysfs_has(const char *folder, const char *name);
/* The caller calls globfree(). */
glob_t sysfs_glob(const char *folder, const char *pattern);

json_t *sysfs_text(const char *folder, const char *name);
/* The leading number, or NaN. */
double sysfs_number(const char *folder, const char *name);
/* Null for NaN, and for the negative numbers by which the kernel says "unknown". */
json_t *sysfs_count(double number);

/* The rest of the first line that starts with `label`, less blanks and a colon; else "". */
const char *sysfs_field(const char *folder, const char *name, const char *label,
                        char out[SYSFS_LINE_MAX]);

/* Adds the driver and the NUMA node of a device's folder, and its link if it is on PCIe. */
void sysfs_add_device(json_t *out, const char *device);

/* The "rdma" object. */
json_t *sysfs_rdma_ports(const char *root);

#endif
