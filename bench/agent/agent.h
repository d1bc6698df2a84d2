/* One rank of one launch. The agent speaks first, and then answers each order with a message of
 * the same "type", or with "failed". An order goes to all ranks, and the next follows when all have
 * answered, so each is a barrier.
 *
 *   hello    <- version, host, machine, network
 *   survey   -> wanted, load (the backends, to ask their libraries); optional
 *            <- environment, if wanted
 *   open     -> version, spec, pattern, params, rank, host_rank, local_rank, nonce, timeout_ns,
 *               address, login (the host's name, if ranks span hosts)
 *            <- address, cpu, needs (the ranks that it will dial)
 *   connect  -> addresses (of those ranks)
 *   measure  -> pattern, size, mix, params; once for each cell
 *            <- meter, round_trips, counters, counter_kinds, link, and the driver's annotations
 *   close    -> wanted
 *            <- environment (what the loaded libraries add to it), if wanted
 *   beat     <- progress; at any time after "open"
 *   failed   <- code, cause, lost_peer */
#ifndef XPORT_BENCH_AGENT_AGENT_H
#define XPORT_BENCH_AGENT_AGENT_H

#include "bench/base/channel.h"

/* Obeys the coordinator until "close". After a failure it does not return. */
void agent_serve(channel *line);

#endif
