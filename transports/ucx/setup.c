/* From a connected control socket to an endpoint whose lanes are final.
 *
 * The two sides exchange keys and the wires that they allow. On one host they then pair endpoints
 * in shared memory (pairing.c), if both may, and otherwise meet on a network (network.c). */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "transports/ucx/backend.h"

#define SLOTS_AT_FIRST 16

static ucx_ctx *owner(const ucx_conn *conn) {
    return ucx_ctx_of(conn->base.ctx);
}

static bool grow_slots(ucx_ctx *ucx) {
    const size_t count = ucx->slot_count != 0 ? 2 * ucx->slot_count : SLOTS_AT_FIRST;
    if (count > UCX_SLOT_MASK + 1) return false;
    ucx_conn **slots = reallocarray(ucx->slots, count, sizeof(ucx_conn *));
    if (slots == NULL) return false;
    while (ucx->slot_count < count) slots[ucx->slot_count++] = NULL;
    ucx->slots = slots;
    return true;
}

static int assign_key(ucx_conn *conn) {
    ucx_ctx *ucx = owner(conn);
    size_t slot = 0;
    while (slot < ucx->slot_count && ucx->slots[slot] != NULL) slot++;
    if (slot == ucx->slot_count && !grow_slots(ucx))
        return XP_CONN_FAIL(&conn->base, -ENOMEM, "no room for another connection");
    uint64_t secret = 0;
    if (getrandom(&secret, sizeof secret, 0) < 0)
        return XP_CONN_FAIL_ERRNO(&conn->base, "cannot make a key for the connection");
    conn->key = secret << UCX_SLOT_BITS | slot;
    ucx->slots[slot] = conn;
    return 0;
}

/* The application on the passive side has not seen this connection, so only the peer can tell. */
static void send_reason(ucx_conn *conn) {
    const xp_error *cause = &conn->base.cause;
    ucx_record record = {0};
    (void)snprintf((char *)record.address, sizeof record.address, "%s", cause->text);
    ucx_control_send(conn, UCX_RECORD_FAILED, &record);
}

static int hear_reason(ucx_conn *conn, const ucx_record *record) {
    char text[XP_ERROR_MAX] = "";
    for (size_t i = 0; i < sizeof text - 1 && record->address[i] != 0; i++)
        text[i] = isprint(record->address[i]) ? (char)record->address[i] : '?';
    return XP_CONN_FAIL(&conn->base, -ECONNREFUSED, "set-up failed at the peer: %s", text);
}

void ucx_setup_withdraw(ucx_conn *conn) {
    ucx_ctx *ucx = owner(conn);
    if (conn->base.passive && conn->greeting.kind != 0 && !conn->ready) send_reason(conn);
    const size_t slot = conn->key & UCX_SLOT_MASK;
    if (slot < ucx->slot_count && ucx->slots[slot] == conn) ucx->slots[slot] = NULL;
    ucx_door_leave(conn);
    if (conn->worker == NULL || conn->phase >= UCX_PHASE_WIRING) return;
    /* The endpoint that it would have claimed may exist, and can go once nobody else might. */
    for (size_t i = 0; i < ucx->slot_count; i++)
        if (ucx->slots[i] != NULL && ucx->slots[i]->phase < UCX_PHASE_WIRING) return;
    ucx_pairs_drop_unclaimed(conn->worker);
}

int ucx_setup_wire(ucx_conn *conn) {
    ucx_stir(conn->worker);
    const ucp_request_param_t params = {0};
    void *request = ucp_ep_flush_nbx(conn->ep, &params);
    if (UCS_PTR_IS_ERR(request))
        return ucx_conn_fail(conn, UCS_PTR_STATUS(request), "UCX cannot connect");
    conn->request = request;
    conn->phase = UCX_PHASE_WIRING;
    xp_list_join(&owner(conn)->changing, &conn->changing);
    return 0;
}

bool ucx_setup_awaits_reason(const ucx_conn *conn) {
    return !conn->ready && !ucx_control_is_open(conn);
}

void ucx_setup_advance(ucx_conn *conn) {
    const ucs_status_t status =
        conn->request != NULL ? ucp_request_check_status(conn->request) : UCS_OK;
    /* The connecting side speaks first, and the other must have its endpoint by then. */
    const bool early = status == UCS_OK && !conn->base.passive && !conn->ready;
    if (status == UCS_INPROGRESS || early || ucx_setup_awaits_reason(conn)) return;
    if (conn->request != NULL) ucp_request_free(conn->request);
    conn->request = NULL;
    conn->phase = UCX_PHASE_OPEN;
    xp_list_remove(&conn->changing);
    ucx_door_leave(conn);
    if (status != UCS_OK) ucx_conn_fail(conn, status, "UCX cannot connect");
    if (!xp_conn_alive(&conn->base) || ucx_lanes_check(conn) != 0) return;
    conn->ready = true;
    if (conn->base.passive) ucx_control_send(conn, UCX_RECORD_READY, &(ucx_record){0});
    xp_conn_ready(&conn->base);
}

static bool may_share_memory(const ucx_conn *conn) {
    return (owner(conn)->allowed.wires & UCX_WIRE(XP_WIRE_SHM)) && ucx_peer_is_local(conn);
}

static int greet(ucx_conn *conn, ucx_record_kind kind, ucx_record *record) {
    const int result = assign_key(conn);
    if (result != 0) return result;
    record->key = htole64(conn->key);
    record->wires = htole32(owner(conn)->allowed.wires);
    return ucx_control_send(conn, kind, record);
}

static bool share_a_network(const ucx_conn *conn) {
    const ucx_wires networks = UCX_WIRE(XP_WIRE_TCP) | UCX_WIRE(XP_WIRE_RDMA);
    return (owner(conn)->allowed.wires & le32toh(conn->greeting.wires) & networks) != 0;
}

static int fail_for_no_wire(ucx_conn *conn) {
    return XP_CONN_FAIL(&conn->base, -EHOSTUNREACH,
                        "the two ends' tls settings leave no wire in common (shared memory "
                        "reaches only this host)");
}

int ucx_setup_call(ucx_conn *conn) {
    ucx_record call = {.context_id = may_share_memory(conn) ? htole64(owner(conn)->id) : 0};
    return greet(conn, UCX_RECORD_CALL, &call);
}

static bool share_memory(const ucx_conn *conn) {
    return conn->greeting.context_id != 0 && may_share_memory(conn);
}

static int hear_call(ucx_conn *conn) {
    const bool in_memory = share_memory(conn);
    ucx_record answer = {0};
    int result = 0;
    if (in_memory)
        result = ucx_pair_offer(conn, &answer);
    else if (share_a_network(conn))
        result = ucx_network_listen(conn, &answer);
    if (result == 0) result = greet(conn, UCX_RECORD_ANSWER, &answer);
    if (result != 0) return result;
    if (in_memory) conn->phase = UCX_PHASE_JOINING;
    return in_memory || share_a_network(conn) ? 0 : fail_for_no_wire(conn);
}

static int join_in_memory(ucx_conn *conn) {
    ucx_record join = {0};
    int result = ucx_pair_offer(conn, &join);
    if (result == 0) result = ucx_control_send(conn, UCX_RECORD_JOIN, &join);
    return result != 0 ? result : ucx_pair_start(conn);
}

static int hear_answer(ucx_conn *conn) {
    if (share_memory(conn)) return join_in_memory(conn);
    if (!share_a_network(conn)) return fail_for_no_wire(conn);
    return ucx_network_connect(conn, (uint16_t)le64toh(conn->greeting.number));
}

int ucx_setup_hear(ucx_conn *conn, const ucx_record *record) {
    const uint32_t kind = le32toh(record->kind);
    const bool passive = conn->base.passive;
    if (conn->phase == UCX_PHASE_CALLING &&
        kind == (passive ? UCX_RECORD_CALL : UCX_RECORD_ANSWER)) {
        conn->greeting = *record;
        conn->peer_key = le64toh(record->key);
        return passive ? hear_call(conn) : hear_answer(conn);
    }
    if (conn->phase == UCX_PHASE_JOINING && kind == UCX_RECORD_JOIN) {
        conn->greeting = *record;
        return ucx_pair_start(conn);
    }
    if (conn->phase == UCX_PHASE_WIRING && kind == UCX_RECORD_READY) {
        conn->ready = true;
        return 0;
    }
    if (kind == UCX_RECORD_FAILED) return hear_reason(conn, record);
    uint64_t number = le64toh(record->number);
    if (conn->phase == UCX_PHASE_PAIRING && kind == UCX_RECORD_PAIR)
        return ucx_pair_join(conn, &number);
    return XP_CONN_FAIL(&conn->base, -EPROTO, "the peer sent set-up record %u out of turn", kind);
}
