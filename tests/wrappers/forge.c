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
