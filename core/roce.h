/* RoCE's MTU, for those who cannot ask libibverbs. */
#ifndef XPORT_CORE_ROCE_H
#define XPORT_CORE_ROCE_H

#include <stdint.h>

#define XP_ROCE_HEADERS 96U /* what the kernel's iboe_get_mtu() allows for */

/* The kernel's rule: the largest size that fits the interface with its headers; 0 if none does. */
static inline uint32_t xp_roce_mtu(uint64_t interface_mtu) {
    for (uint32_t mtu = 4096; mtu >= 256; mtu /= 2) {
        if (mtu + XP_ROCE_HEADERS <= interface_mtu) return mtu;
    }
    return 0;
}

#endif
