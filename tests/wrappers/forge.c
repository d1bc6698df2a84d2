#include "tests/wrappers/forge.h"

#include "core/transport.h"

int forge_unit(xp_conn *conn, uint32_t kind, uint16_t ahead, const void *body, uint32_t len) {
    const xp_header header = xp_header_make(kind, len, (uint16_t)(conn->tx.seq + ahead), 0);
    return conn->ctx->transport->send(conn, header, body, NULL);
}

int forge_offer(xp_conn *conn, uint64_t len, uint64_t ticket) {
    uint8_t body[sizeof len + sizeof ticket];
    xp_store64(body, len);
    xp_store64(body + sizeof len, ticket);
    return forge_unit(conn, XP_UNIT_OFFER, 0, body, sizeof body);
}

static struct {
    xp_conn *conn;
    const xp_transport *real;
    xp_transport stand_in;
} overtaking;

static int fetch_all_but_first(xp_conn *conn, xp_op *op, const uint8_t *ticket, size_t ticket_len) {
    (void)ticket, (void)ticket_len;
    if (conn->rx.fetches) xp_op_done(op);
    return 0;
}

static bool deliver_offers(xp_ctx *ctx) {
    xp_conn *conn = overtaking.conn;
    uint8_t body[sizeof(uint64_t)];
    xp_store64(body, conn->eager_max + 1);
    for (uint32_t i = 0; i < conn->offers_max; i++) {
        xp_conn_deliver(conn, xp_header_make(XP_UNIT_OFFER, sizeof body, conn->rx.consumed, 0),
                        body);
    }
    ctx->transport = overtaking.real;
    return false;
}

void forge_overtaken_payload(xp_conn *conn, uint16_t count) {
    conn->offers_max = count;
    overtaking.conn = conn;
    overtaking.real = conn->ctx->transport;
    overtaking.stand_in = *overtaking.real;
    overtaking.stand_in.fetch = fetch_all_but_first;
    overtaking.stand_in.progress = deliver_offers;
    conn->ctx->transport = &overtaking.stand_in;
}
