/* Copies of units that came out of order, or while the application takes nothing. The peer's
 * credits bound them, and the backend has its own buffer back at once, so that one stalled
 * connection cannot starve the others of it. */
#include <stdlib.h>

#include "core/internal.h"

#define SPARES_MAX 256U
#define CAPACITY_MIN 256U

static xp_held_unit *unit_of(xp_list *node) {
    return XP_CONTAINER(node, xp_held_unit, node);
}

static xp_held_unit *take_spare(xp_ctx *ctx, uint32_t len) {
    xp_held_unit *unit = NULL;
    if (ctx->spare_unit_count) {
        unit = unit_of(ctx->spare_units.prev);
        xp_list_remove(&unit->node);
        ctx->spare_unit_count--;
        if (unit->capacity >= len) return unit;
        free(unit);
    }
    const uint32_t capacity = len < CAPACITY_MIN ? CAPACITY_MIN : len;
    unit = malloc(sizeof *unit + capacity);
    if (unit) unit->capacity = capacity;
    return unit;
}

static uint16_t distance(const xp_receiver *rx, xp_header header) {
    return (uint16_t)(xp_header_seq(header) - rx->consumed);
}

void xp_backlog_add(xp_conn *conn, xp_header header, const uint8_t *body) {
    xp_receiver *const rx = &conn->rx;
    xp_list *before = rx->backlog.prev;
    while (before != &rx->backlog && distance(rx, unit_of(before)->header) > distance(rx, header)) {
        before = before->prev;
    }
    if (distance(rx, header) >= conn->window ||
        (before != &rx->backlog && distance(rx, unit_of(before)->header) == distance(rx, header))) {
        xp_conn_violation(conn, "a unit that is repeated or beyond its credits");
        return;
    }
    xp_held_unit *const unit = take_spare(conn->ctx, xp_header_len(header));
    if (!unit) {
        XP_CONN_FAIL_ERRNO(conn, "cannot hold a message");
        return;
    }
    unit->header = header;
    memcpy(unit->body, body, xp_header_len(header));
    xp_list_append(before->next, &unit->node);
    conn->ctx->totals.received_early++;
    for (xp_list *node = &unit->node;
         node != &rx->backlog && xp_header_seq(unit_of(node)->header) == rx->arrived;
         node = node->next) {
        rx->arrived++;
    }
}

void xp_backlog_drop(xp_ctx *ctx, xp_held_unit *unit) {
    xp_list_remove(&unit->node);
    if (ctx->spare_unit_count == SPARES_MAX) {
        free(unit);
        return;
    }
    xp_list_append(&ctx->spare_units, &unit->node);
    ctx->spare_unit_count++;
}

/* Spares only ever grow, so they go too: one peer's burst is not paid for after it has left. */
void xp_backlog_clear(xp_conn *conn) {
    xp_ctx *const ctx = conn->ctx;
    XP_LIST_EACH(node, &conn->rx.backlog) free(unit_of(node));
    XP_LIST_EACH(node, &ctx->spare_units) free(unit_of(node));
    xp_list_init(&conn->rx.backlog);
    xp_list_init(&ctx->spare_units);
    ctx->spare_unit_count = 0;
}
