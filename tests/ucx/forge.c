#include "tests/ucx/forge.h"

#include "core/transport.h"

int forge_offer(xp_conn *conn, uint64_t len, uint64_t ticket) {
    uint8_t body[sizeof len + sizeof ticket];
    xp_store64(body, len);
    xp_store64(body + sizeof len, ticket);
    const xp_header header = xp_header_make(XP_UNIT_OFFER, sizeof body, conn->tx.seq++, 0);
    return conn->ctx->transport->send(conn, header, body, NULL);
}
