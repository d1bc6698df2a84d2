/* Keeps UCX from acting on the process that loaded it: no signal handlers, and no output. */
#ifndef XPORT_TRANSPORTS_UCX_HOST_H
#define XPORT_TRANSPORTS_UCX_HOST_H

#include <stdbool.h>
#include <ucs/type/status.h>

#include "core/error.h"

/* Call before anything else in UCX. */
void ucx_host_restore(void);

/* Returns the first error that UCX logged on this thread since the last call, or "". The text is
 * valid until UCX is next called. */
const char *ucx_log_take(void);

/* Whether a pool of UCX's has failed to grow on this thread since the last call. UCX only logs
 * that, and tries again for as long as anything waits for a buffer. */
bool ucx_pool_starved(void);

/* Fills `why` with "`doing`: `status`" and what UCX logged, and returns the nearest errno. */
int ucx_error(xp_error *why, ucs_status_t status, const char *doing);

#endif
