#include "transports/ucx/lock_limit.h"

#include <sys/mman.h>

#include "core/error.h"

/* Room for the default queues and pools of one RDMA port, and a few messages. */
#define DEFAULTS_PIN_BYTES ((size_t)80 << 20)
#define LEAST_PIN_BYTES ((size_t)4 << 20) /* for the small queues; with less, UCX can abort */

/* The kernel answers, since the limit does not bind a privileged process. No page is touched. */
static bool may_lock(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

int ucx_lock_limit_check(xp_error *why) {
    if (may_lock(LEAST_PIN_BYTES)) return 0;
    return xp_error_unpinned(why, "UCX's queues (at least %zu bytes)", LEAST_PIN_BYTES);
}

/* UCX lets a narrower name, such as RC_RX_QUEUE_LEN, override one with IB_. */
void ucx_lock_limit_fit(ucx_config *config) {
    if (may_lock(DEFAULTS_PIN_BYTES)) return;
    /* If RC's send pool is empty and cannot grow, UCX spins inside the send for ever, and a cap on
     * the pool (TX_MAX_BUFS) makes it abort. So the first chunk covers all that can be posted. */
    if (!ucx_config_mentions(config, "_TX_QUEUE_LEN") &&
        !ucx_config_mentions(config, "_TX_CQ_LEN") &&
        !ucx_config_mentions(config, "_TX_BUFS_GROW")) {
        ucx_config_supply(config, "RC_TX_QUEUE_LEN", "128");
        ucx_config_supply(config, "RC_TX_CQ_LEN", "128");
        ucx_config_supply(config, "RC_TX_BUFS_GROW", "128");
    }
    ucx_config_supply(config, "IB_RX_QUEUE_LEN", "128");
    ucx_config_supply(config, "IB_RX_BUFS_GROW", "32");
    ucx_config_supply(config, "IB_TX_BUFS_GROW", "32");
}
