/* The first unit each way. The side that connects speaks first, as iWARP demands, and the other
 * answers when its application accepts. Each limit becomes the lower of the two ends'. */
#include "core/internal.h"

#define MAGIC 0x74727078U /* "xprt" */
#define PROTOCOL 1U
#define UNIT_MIN 64U

enum {
    AT_MAGIC = 0,
    AT_PROTOCOL = 4,
    AT_LIMITS = 8,
    LIMITS = 4,
    HELLO_SIZE = AT_LIMITS + 4 * LIMITS
};

static uint32_t *limit(xp_conn *conn, size_t index) {
    uint32_t *const limits[LIMITS] = {&conn->eager_max, &conn->unit_max, &conn->window,
                                      &conn->offers_max};
    return limits[index];
}

void xp_handshake_start(xp_conn *conn) {
    if (conn->state != XP_CONN_DIALING) return;
    conn->state = XP_CONN_GREETING;
    conn->ctx->unsettled--;
    if (!conn->passive) xp_conn_owe(conn, XP_UNIT_HELLO);
}

int xp_handshake_send(xp_conn *conn) {
    uint8_t body[HELLO_SIZE];
    xp_store32(body + AT_MAGIC, MAGIC);
    xp_store32(body + AT_PROTOCOL, PROTOCOL);
    for (size_t i = 0; i < LIMITS; i++) xp_store32(body + AT_LIMITS + 4 * i, *limit(conn, i));
    return xp_send_control(conn, XP_UNIT_HELLO, body, sizeof body);
}

static bool agree_limits(xp_conn *conn, const uint8_t *body) {
    for (size_t i = 0; i < LIMITS; i++) {
        const uint32_t theirs = xp_load32(body + AT_LIMITS + 4 * i);
        if (theirs < *limit(conn, i)) *limit(conn, i) = theirs;
    }
    return conn->window && conn->offers_max && conn->unit_max >= UNIT_MIN &&
           conn->unit_max >= conn->eager_max;
}

void xp_handshake_take(xp_conn *conn, const uint8_t *body, uint32_t len) {
    xp_handshake_start(conn); /* data may overtake the backend's word that it is connected */
    if (conn->state != XP_CONN_GREETING || len < AT_LIMITS || xp_load32(body + AT_MAGIC) != MAGIC) {
        xp_conn_violation(conn, "a bad greeting");
    } else if (xp_load32(body + AT_PROTOCOL) != PROTOCOL) {
        if (conn->passive) xp_handshake_send(conn); /* so that the peer can name both too */
        XP_CONN_FAIL(conn, -EPROTONOSUPPORT, "the peer speaks xport protocol %u and we speak %u",
                     xp_load32(body + AT_PROTOCOL), PROTOCOL);
    } else if (len != HELLO_SIZE || !agree_limits(conn, body)) {
        xp_conn_violation(conn, "impossible limits");
    } else {
        conn->known = true;
        conn->quiet_sweeps = 0;
        conn->state = conn->passive ? XP_CONN_REQUESTED : XP_CONN_OPEN;
        xp_conn_wake(conn);
        xp_emit(conn, &(xp_event){.type = conn->passive ? XP_EVENT_REQUEST : XP_EVENT_CONNECTED});
    }
}

int xp_accept(xp_conn *conn, void *user) {
    xp_error *const why = &conn->ctx->error;
    if (!xp_conn_alive(conn))
        return xp_error_set(why, -EPIPE, "cannot accept: %s", conn->cause.text);
    if (conn->state != XP_CONN_REQUESTED) {
        return xp_error_set(why, -EINVAL, "the connection is not waiting to be accepted");
    }
    conn->user = user;
    conn->state = XP_CONN_ACCEPTED;
    xp_conn_owe(conn, XP_UNIT_HELLO);
    return 0;
}
