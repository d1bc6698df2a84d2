/* Where a worker runs: in shared memory, or on the devices that hold one local address. */
#ifndef XPORT_TRANSPORTS_UCX_PLACE_H
#define XPORT_TRANSPORTS_UCX_PLACE_H

#include "core/address.h"
#include "transports/ucx/resources.h"

/* Two places are the same if their bytes are. */
typedef struct ucx_place {
    int32_t family;              /* AF_UNSPEC: shared memory */
    int32_t gid_index;           /* of the address on `rdma`, or -1 */
    uint32_t roce_mtu;           /* of `rdma`, or 0 */
    char interface[XP_NAME_MAX]; /* "eth0" */
    char rdma[UCX_NAME_MAX];     /* "mlx5_0:1", if an allowed RDMA port holds the address */
} ucx_place;

extern const ucx_place ucx_shared_memory;

int ucx_place_find(ucx_place *out, const xp_address *local, const ucx_resources *allowed,
                   xp_error *why);

/* Narrows `ucp` to the place, and adds what setting up a connection there needs. */
void ucx_place_configure(const ucx_place *place, const ucx_resources *allowed,
                         const ucx_config *config, ucp_config_t *ucp);

#endif
