/* Endpoints in shared memory.
 *
 * UCX's listeners cannot set these up without keeping a TCP lane polled, so they are made from
 * worker addresses. UCX then pairs the n-th endpoint that one worker makes to another with the
 * n-th that comes back. Connections are set up in no fixed order and may die halfway, so one side
 * names the number and the other makes endpoints until it has that one. */
#include <errno.h>
#include <stdlib.h>

#include "transports/ucx/backend.h"

#define PAIR_NEXT UINT64_MAX
#define UNCLAIMED_MAX 4096
#define PARTNERS_MAX 256 /* then the worker retires, so that what it remembers is freed with it */

/* Another worker. Its count lasts as long as UCX's own does: until our worker is destroyed. */
typedef struct partner {
    xp_list node;
    uint64_t id;
    uint64_t made;
    xp_list unclaimed;
    uint64_t unclaimed_count;
} partner;

typedef struct endpoint {
    xp_list node;
    uint64_t number;
    ucp_ep_h ep;
} endpoint;

static partner *partner_of(ucx_worker *worker, uint64_t id) {
    size_t count = 0;
    XP_LIST_EACH(node, &worker->partners) {
        partner *known = XP_CONTAINER(node, partner, node);
        if (known->id == id) return known;
        count++;
    }
    worker->retired |= count >= PARTNERS_MAX;
    partner *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL) return NULL;
    fresh->id = id;
    xp_list_init(&fresh->unclaimed);
    xp_list_append(&worker->partners, &fresh->node);
    return fresh;
}

static ucs_status_t make_next(ucx_conn *conn, partner *other) {
    endpoint *made = malloc(sizeof *made);
    if (made == NULL) return UCS_ERR_NO_MEMORY;
    const ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                    .address = (const ucp_address_t *)conn->greeting.address};
    made->number = other->made++; /* UCX counts a failed attempt too */
    const ucs_status_t status = ucx_endpoint_create(conn->worker, params, &made->ep);
    if (status != UCS_OK) {
        free(made);
        return status;
    }
    xp_list_append(&other->unclaimed, &made->node);
    other->unclaimed_count++;
    return UCS_OK;
}

static ucp_ep_h claim(partner *other, endpoint *made) {
    ucp_ep_h ep = made->ep;
    xp_list_remove(&made->node);
    other->unclaimed_count--;
    free(made);
    return ep;
}

/* With PAIR_NEXT in *number, takes a new pair and writes its number back. */
static int take(ucx_conn *conn, uint64_t *number) {
    static const char doing[] = "cannot reach the peer through shared memory (try tls=tcp)";
    partner *other = partner_of(conn->worker, le64toh(conn->greeting.worker_id));
    if (other == NULL) return ucx_conn_fail(conn, UCS_ERR_NO_MEMORY, doing);
    if (*number == PAIR_NEXT) *number = other->made;
    const bool in_reach = *number < other->made + UNCLAIMED_MAX - other->unclaimed_count;
    while (in_reach && other->made <= *number) {
        const ucs_status_t status = make_next(conn, other);
        if (status != UCS_OK) return ucx_conn_fail(conn, status, doing);
    }
    XP_LIST_EACH(node, &other->unclaimed) {
        endpoint *made = XP_CONTAINER(node, endpoint, node);
        if (made->number != *number) continue;
        conn->ep = claim(other, made);
        return 0;
    }
    return XP_CONN_FAIL(&conn->base, -EPROTO, "the peer named an endpoint that is not free");
}

int ucx_pair_offer(ucx_conn *conn, ucx_record *record) {
    const int result =
        ucx_worker_join(conn, &ucx_shared_memory, le64toh(conn->greeting.context_id));
    if (result != 0) return result;
    ucp_worker_attr_t attr = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    ucs_status_t status = ucp_worker_query(conn->worker->handle, &attr);
    if (status == UCS_OK) {
        if (attr.address_length <= sizeof record->address)
            memcpy(record->address, attr.address, attr.address_length);
        else
            status = UCS_ERR_BUFFER_TOO_SMALL;
        ucp_worker_release_address(conn->worker->handle, attr.address);
    }
    record->context_id = htole64(ucx_ctx_of(conn->base.ctx)->id);
    record->worker_id = htole64(conn->worker->id);
    return status == UCS_OK ? 0 : ucx_conn_fail(conn, status, "cannot read UCX's address");
}

int ucx_pair_join(ucx_conn *conn, uint64_t *number) {
    const int result = take(conn, number);
    return result != 0 ? result : ucx_setup_wire(conn);
}

/* The worker with the greater id names the pair. An endpoint to one's own worker needs none. */
int ucx_pair_start(ucx_conn *conn) {
    const uint64_t peer_id = le64toh(conn->greeting.worker_id);
    conn->phase = UCX_PHASE_PAIRING;
    if (conn->worker->id < peer_id) return 0;
    uint64_t number = PAIR_NEXT;
    const int result = ucx_pair_join(conn, &number);
    if (result != 0 || conn->worker->id == peer_id) return result;
    return ucx_control_send(conn, UCX_RECORD_PAIR, &(ucx_record){.number = htole64(number)});
}

static void drop_unclaimed(partner *other) {
    XP_LIST_EACH(node, &other->unclaimed) {
        void *request = ucx_endpoint_close(claim(other, XP_CONTAINER(node, endpoint, node)));
        if (request != NULL) ucp_request_free(request);
    }
}

void ucx_pairs_drop_unclaimed(ucx_worker *worker) {
    XP_LIST_EACH(node, &worker->partners) drop_unclaimed(XP_CONTAINER(node, partner, node));
}

void ucx_pairs_free(ucx_worker *worker) {
    ucx_pairs_drop_unclaimed(worker);
    XP_LIST_EACH(node, &worker->partners) free(XP_CONTAINER(node, partner, node));
}
