/* The verbs backend's options. This file needs no rdma-core, and is linked into the library. */
#include "transports/verbs/options.h"

#include <errno.h>
#include <inttypes.h>

#include "core/clock.h"
#include "core/error.h"

#define AT(field) offsetof(verbs_settings, field)
#define DEPTH_MAX (1U << 20)

_Static_assert(sizeof(verbs_settings) <= XP_OWN_SETTINGS_MAX * sizeof(uint64_t),
               "too many options");

static const char *const rndv_names[] = {"read", "write", NULL};

static const xp_option options[] = {
    {"srq", XP_OPTION_COUNT, AT(srq), 0, DEPTH_MAX, "256",
     "Buffers posted to the shared receive queue at first; 0 gives each peer its own queue", NULL},
    {"srq_max", XP_OPTION_COUNT, AT(srq_max), 0, DEPTH_MAX, "auto",
     "The posted count doubles under pressure up to this; equal to srq fixes it. auto: 4096, or "
     "what fits in a third of the locked-memory limit",
     NULL},
    {"srq_buffer", XP_OPTION_SIZE, AT(srq_buffer), 64, 4U << 20, "auto",
     "Payload bytes in each receive buffer, at least eager_max. auto: as large as a pack", NULL},
    {"srq_refill", XP_OPTION_COUNT, AT(srq_refill), 1, 256, "16",
     "Used buffers are posted again this many at a time, or once a quarter of the queue is used",
     NULL},
    {"srq_low", XP_OPTION_COUNT, AT(srq_low), 1, DEPTH_MAX, "auto",
     "The low-water mark: fewer posted buffers than this is pressure. auto: a quarter of the "
     "posted count",
     NULL},
    {"eager_rdma", XP_OPTION_SWITCH, AT(eager_rdma), 0, 0, "on",
     "Send small messages by RDMA WRITE into a ring that the receiver polls", NULL},
    {"eager_rdma_size", XP_OPTION_SIZE, AT(eager_rdma_size), 1024, 16U << 20, "32k",
     "Bytes in a ring, rounded up to a power of two; it takes units of up to an eighth of this",
     NULL},
    {"eager_rdma_after", XP_OPTION_COUNT, AT(eager_rdma_after), 1, 1U << 30, "16",
     "Small messages that earn a peer a ring, received without sleeping in between", NULL},
    {"eager_rdma_peers", XP_OPTION_COUNT, AT(eager_rdma_peers), 0, 65536, "16",
     "The most peers that get a ring", NULL},
    {"rndv", XP_OPTION_CHOICE, AT(rndv), 0, 0, "read",
     "How the large messages that this end sends move: the receiver READs, or the sender WRITEs",
     rndv_names},
    {"rndv_chunk", XP_OPTION_SIZE, AT(rndv_chunk), 4096, 1U << 30, "1M",
     "The most bytes in one READ or WRITE; lowered to either device's message limit", NULL},
    {"qps", XP_OPTION_COUNT, AT(qps), 1, VERBS_LANES_MAX, "1",
     "Queue pairs for each peer, over which large messages are striped; the connecting end decides",
     NULL},
    {"reads", XP_OPTION_COUNT, AT(reads), 1, 255, "16",
     "READs in flight on a queue pair; lowered to both devices' limits", NULL},
    {"windows", XP_OPTION_SWITCH, AT(windows), 0, 0, "auto",
     "Grant each transfer its remote access by a memory window, rather than by registering its "
     "buffer. auto: where the device has them, except Soft-RoCE",
     NULL},
    {"inline", XP_OPTION_SIZE, AT(inline_max), 0, 4096, "auto",
     "Units up to this size, header included, travel inside the work request. auto: probed, up "
     "to 220",
     NULL},
    {"send_queue", XP_OPTION_COUNT, AT(send_queue), 8, 16384, "128",
     "Work requests in each send queue; lowered to the device's limit", NULL},
    {"signal_every", XP_OPTION_COUNT, AT(signal_every), 1, 8192, "32",
     "One send in this many asks for a completion; at most half of send_queue", NULL},
    {"cq", XP_OPTION_COUNT, AT(cq), 256, 1U << 22, "auto",
     "Completion queue entries beyond the SRQ's, which bound the work in flight to all peers. "
     "auto: 8192, or 32768 with srq=0; lowered to the device's limit",
     NULL},
    {"rnr_timer", XP_OPTION_TIME, AT(rnr_timer), 10 * XP_MICROSECOND, 655360 * XP_MICROSECOND,
     "640us", "How long a sender waits after finding no receive buffer here; rounded up to a step",
     NULL},
    {"rnr_retries", XP_OPTION_COUNT, AT(rnr_retries), 0, 7, "7",
     "Retries after finding no receive buffer at the peer; 7 is without limit", NULL},
    {"retries", XP_OPTION_COUNT, AT(retries), 0, 7, "6",
     "Retransmissions before a connection fails", NULL},
    {"ack_timeout", XP_OPTION_TIME, AT(ack_timeout), 8 * XP_MICROSECOND, 3600 * XP_SECOND, "500ms",
     "The wait before a retransmission; rounded up to 4.096 us times a power of two", NULL},
    {0},
};

static int check(const xp_spec *spec, xp_error *why) {
    const verbs_settings *const own = (const verbs_settings *)spec->own;
    if (own->srq_max < own->srq) {
        return xp_error_set(why, -EINVAL,
                            "srq_max=%" PRIu64 " is below srq=%" PRIu64 "; lower srq too",
                            own->srq_max, own->srq);
    }
    if (own->srq_buffer < spec->common.eager_max) {
        return xp_error_set(why, -EINVAL,
                            "srq_buffer=%" PRIu64 " cannot hold eager_max=%" PRIu64
                            "; lower that too",
                            own->srq_buffer, spec->common.eager_max);
    }
    return 0;
}

const xp_backend xp_verbs_backend = {.name = "verbs",
                                     .options = options,
                                     .check = check,
                                     .needs = "rdma-core (libibverbs and librdmacm)"};
