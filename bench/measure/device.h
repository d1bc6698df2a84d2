/* Network devices, as sysfs shows them. No RDMA library is loaded. */
#ifndef XPORT_BENCH_MEASURE_DEVICE_H
#define XPORT_BENCH_MEASURE_DEVICE_H

#include <stdbool.h>

#include "core/xport.h"

typedef struct local_port {
    char interface[XP_NAME_MAX];
    char address[XP_ADDRESS_MAX]; /* with port 0 */
} local_port;

/* The first active RDMA port that has an IP address, IPv4 if it can be. */
bool device_find_rdma(local_port *out);

/* Whether the kernel imitates this RDMA device in software, as rxe and siw do. */
bool device_is_software(const char *name);

#endif
