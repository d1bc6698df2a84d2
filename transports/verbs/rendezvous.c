/* Large messages, moved between the two applications' buffers.
 *
 *   read:   OFFER (id, address, key) ->    <- READs    <- READ_DONE
 *   write:  OFFER (id) ->    <- CLEAR_TO_WRITE (id, address, key)    WRITEs ->    WRITE_DONE ->
 */
#include "transports/verbs/verbs.h"

#define STRIPE_MIN (32U << 10)
#define STRIPE_ALIGN 4096U

enum { AT_ID = 0, AT_KEY = 4, AT_ADDRESS = 8, NAME_SIZE = 4, PLACE_SIZE = 16 };

static verbs_op *begin(xp_op *base, bool sending, verbs_rndv rndv, uint32_t id) {
    verbs_op *const op = (verbs_op *)base;
    *op = (verbs_op){.base = *base, .sending = sending, .rndv = rndv, .id = id};
    return op;
}

/* Opens the buffer to the peer and writes where it is. */
static int write_place(verbs_op *op, uint8_t *place) {
    uint32_t rkey = 0;
    const int rc = verbs_grant_open(op, &rkey);
    xp_store32(place + AT_ID, op->id);
    xp_store32(place + AT_KEY, rkey);
    xp_store64(place + AT_ADDRESS, (uintptr_t)op->base.buf);
    return rc;
}

static void read_place(verbs_op *op, const uint8_t *place) {
    op->remote_key = xp_load32(place + AT_KEY);
    op->remote_address = xp_load64(place + AT_ADDRESS);
}

int verbs_offer(xp_conn *base, xp_header header, xp_op *base_op, bool more) {
    (void)more;
    verbs_conn *const conn = (verbs_conn *)base;
    uint8_t body[sizeof(uint64_t) + PLACE_SIZE];
    uint8_t *const ticket = body + sizeof(uint64_t);
    if (!verbs_lane_has_room(conn->lanes, 3, XP_HEADER_SIZE + sizeof body)) return -EAGAIN;
    const verbs_rndv rndv = (verbs_rndv)verbs_ctx_of(conn)->settings->rndv;
    verbs_op *const op = begin(base_op, true, rndv, conn->next_transfer++);
    const int rc = verbs_grant_prepare(op);
    if (rc) return rc;
    op->state = OP_WAITING;
    xp_list_append(&conn->ops, &op->node);
    xp_store64(body, base_op->len);
    xp_store32(ticket + AT_ID, op->id);
    /* There is room, so a post fails only with the connection, which then ends the operation. */
    if (rndv == VERBS_RNDV_READ && write_place(op, ticket)) return 0;
    const uint32_t len = sizeof(uint64_t) + (rndv == VERBS_RNDV_READ ? PLACE_SIZE : NAME_SIZE);
    verbs_post_unit(conn, xp_header_with_len(header, len), body);
    return 0;
}

int verbs_fetch(xp_conn *base, xp_op *base_op, const uint8_t *ticket, size_t ticket_len) {
    verbs_conn *const conn = (verbs_conn *)base;
    if (ticket_len != NAME_SIZE && ticket_len != PLACE_SIZE)
        return xp_conn_violation(&conn->base, "a bad offer");
    const verbs_rndv rndv = ticket_len == PLACE_SIZE ? VERBS_RNDV_READ : VERBS_RNDV_WRITE;
    verbs_op *const op = begin(base_op, false, rndv, xp_load32(ticket + AT_ID));
    if (rndv == VERBS_RNDV_READ) read_place(op, ticket);
    op->state = OP_PINNING;
    xp_list_append(&conn->ops, &op->node);
    verbs_rendezvous_advance(conn);
    return 0;
}

/* Small enough that every lane gets a share, but not so small that the shares cost more. */
static uint32_t chunk_size(const verbs_conn *conn, const verbs_op *op) {
    const uint64_t share =
        (op->base.len / conn->lane_count + STRIPE_ALIGN) & ~(uint64_t)(STRIPE_ALIGN - 1);
    const uint64_t most = verbs_min(verbs_ctx_of(conn)->settings->rndv_chunk, conn->message_max);
    return (uint32_t)verbs_min(verbs_min(share > STRIPE_MIN ? share : STRIPE_MIN, most),
                               op->base.len - op->moved);
}

static int move(verbs_conn *conn, verbs_op *op) {
    verbs_counts *const counts = &verbs_ctx_of(conn)->counts;
    while (op->moved < op->base.len) {
        verbs_lane *const lane = &conn->lanes[conn->next_lane % conn->lane_count];
        if (lane->chunks >= conn->reads_max || !verbs_lane_has_room(lane, 1, 0)) return -EAGAIN;
        struct ibv_sge part = {(uintptr_t)op->base.buf + op->moved, chunk_size(conn, op),
                               op->region->lkey};
        struct ibv_send_wr request = {.sg_list = &part,
                                      .num_sge = 1,
                                      .opcode = op->sending ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
                                      .wr.rdma = {op->remote_address + op->moved, op->remote_key}};
        const int rc = verbs_post_chunk(lane, &request, op);
        if (rc) return rc;
        op->moved += part.length;
        conn->next_lane++;
        ++*(op->sending ? &counts->rdma_writes : &counts->rdma_reads);
        counts->striped += lane != conn->lanes;
    }
    return 0;
}

static int invite(verbs_conn *conn, verbs_op *op) {
    uint8_t place[PLACE_SIZE];
    if (!verbs_lane_has_room(conn->lanes, 3, XP_HEADER_SIZE + sizeof place)) return -EAGAIN;
    const int rc = write_place(op, place);
    return rc ? rc : verbs_post_control(conn, VERBS_CLEAR_TO_WRITE, place, sizeof place);
}

/* A SEND follows the WRITEs on its own queue pair; anything else must have completed first. */
static int report(verbs_conn *conn, const verbs_op *op) {
    uint8_t name[NAME_SIZE];
    if (op->requests && !(op->sending && conn->lane_count == 1)) return -EAGAIN;
    xp_store32(name, op->id);
    return verbs_post_control(conn, op->sending ? VERBS_WRITE_DONE : VERBS_READ_DONE, name,
                              sizeof name);
}

static int pin(verbs_conn *conn, verbs_op *op) {
    const int rc = verbs_grant_prepare(op);
    return rc && rc != -EAGAIN ? verbs_fail(conn) : rc;
}

static int enter(verbs_op *op, int rc, verbs_op_state next) {
    if (rc == 0) op->state = next;
    return rc;
}

/* 0: it has moved to another state, and may go further. */
static int step(verbs_conn *conn, verbs_op *op) {
    switch (op->state) {
        case OP_PINNING:
            return enter(op, pin(conn, op), op->rndv == VERBS_RNDV_READ ? OP_MOVING : OP_INVITING);
        case OP_INVITING:
            return enter(op, invite(conn, op), OP_WAITING);
        case OP_MOVING:
            return enter(op, move(conn, op), OP_REPORTING);
        case OP_REPORTING:
            return enter(op, report(conn, op), OP_FINISHING);
        case OP_REVOKING:
            return enter(op, verbs_grant_revoke(op), OP_FINISHING);
        default:
            return -EAGAIN;
    }
}

void verbs_rendezvous_advance(verbs_conn *conn) {
    XP_LIST_EACH(node, &conn->ops) {
        verbs_op *const op = XP_CONTAINER(node, verbs_op, node);
        while (xp_conn_alive(&conn->base) && step(conn, op) == 0) {
        }
        if (op->state != OP_FINISHING || op->requests) continue;
        xp_list_remove(node);
        verbs_grant_release(op, true);
        xp_op_done(&op->base);
    }
}

void verbs_rendezvous_control(verbs_conn *conn, xp_header header, const uint8_t *body) {
    const uint32_t kind = xp_header_kind(header);
    const bool sending = kind != VERBS_WRITE_DONE;
    const verbs_rndv rndv = kind == VERBS_READ_DONE ? VERBS_RNDV_READ : VERBS_RNDV_WRITE;
    const bool whole =
        xp_header_len(header) == (kind == VERBS_CLEAR_TO_WRITE ? PLACE_SIZE : NAME_SIZE);
    XP_LIST_EACH(node, &conn->ops) {
        verbs_op *const op = XP_CONTAINER(node, verbs_op, node);
        if (!whole || op->state != OP_WAITING || op->sending != sending || op->rndv != rndv ||
            op->id != xp_load32(body + AT_ID)) {
            continue;
        }
        if (kind == VERBS_CLEAR_TO_WRITE) read_place(op, body);
        op->state = kind == VERBS_CLEAR_TO_WRITE ? OP_MOVING : OP_REVOKING;
        verbs_rendezvous_advance(conn);
        return;
    }
    xp_conn_violation(&conn->base, "a word about a transfer that is not waiting for it");
}

void verbs_rendezvous_abandon(verbs_conn *conn) {
    XP_LIST_EACH(node, &conn->ops) verbs_grant_release(XP_CONTAINER(node, verbs_op, node), false);
}
