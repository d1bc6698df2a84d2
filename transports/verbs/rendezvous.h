/* Large transfers (rendezvous.c), and the access that each grants (grant.c). */
#ifndef XPORT_TRANSPORTS_VERBS_RENDEZVOUS_H
#define XPORT_TRANSPORTS_VERBS_RENDEZVOUS_H

#include "transports/verbs/base.h"
#include "transports/verbs/options.h"

typedef enum verbs_op_state {
    OP_PINNING,   /* a receive needs its memory registered */
    OP_INVITING,  /* a receive must say where to write */
    OP_WAITING,   /* for the peer's word */
    OP_MOVING,    /* our READs or WRITEs are being posted */
    OP_REPORTING, /* the peer must be told that they are done */
    OP_REVOKING,  /* the peer's access must be taken back */
    OP_FINISHING, /* for our last work requests */
} verbs_op_state;

typedef struct verbs_window {
    struct ibv_mw *mw;
    struct verbs_window *next;
} verbs_window;

typedef struct verbs_op {
    xp_op base;
    xp_list node;
    verbs_op_state state;
    verbs_rndv rndv;
    bool sending;
    uint32_t id; /* the sender's name for the transfer */
    uint32_t requests;
    size_t moved;
    uint64_t remote_address;
    uint32_t remote_key;
    struct ibv_mr *region; /* the application's, or the loan's */
    struct verbs_loan *loan;
    verbs_window *window;
} verbs_op;

int verbs_offer(xp_conn *base, xp_header header, xp_op *base_op, bool more);
int verbs_fetch(xp_conn *base, xp_op *base_op, const uint8_t *ticket, size_t ticket_len);
void verbs_rendezvous_control(verbs_conn *conn, xp_header header, const uint8_t *body);
void verbs_rendezvous_advance(verbs_conn *conn);
void verbs_rendezvous_abandon(verbs_conn *conn);

int verbs_grant_prepare(verbs_op *op);
int verbs_grant_open(verbs_op *op, uint32_t *rkey);
int verbs_grant_revoke(verbs_op *op);
void verbs_grant_release(verbs_op *op, bool revoked);
void verbs_windows_free(verbs_ctx *ctx);

#endif
