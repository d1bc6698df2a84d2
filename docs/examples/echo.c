/* `echo serve ADDRESS` sends each message back; `echo ADDRESS TEXT` asks it to.
 * $XPORT chooses the backend. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xport.h>

static const char *text; /* NULL in the server */
static int answered, closed;

/* A large message is in our buffer, `e->user`; a small one is only lent, so it is copied. */
static int take(const xp_event *e) {
    if (!text) return xp_send(e->conn, e->data, e->len, NULL, e->user ? 0 : XP_COPY, e->user);
    answered = printf("%.*s\n", (int)e->len, (const char *)e->data) > 0;
    free(e->user);
    xp_disconnect(e->conn, 0);
    return 0;
}

static void on_event(void *ctx, const xp_event *e) {
    void *buffer = e->user;
    int rc = 0;
    if (e->type == XP_EVENT_REQUEST) {
        rc = xp_accept(e->conn, NULL);
    } else if (e->type == XP_EVENT_CONNECTED && text) {
        rc = xp_send(e->conn, text, strlen(text), NULL, 0, NULL);
    } else if (e->type == XP_EVENT_OFFER) { /* above eager_max: it needs a buffer */
        buffer = e->len <= 1 << 20 ? malloc(e->len) : NULL;
        rc = buffer ? xp_recv(e->conn, e->offer, buffer, e->len, NULL, buffer) : -EMSGSIZE;
    } else if (e->type == XP_EVENT_MESSAGE || (e->type == XP_EVENT_RECEIVED && !e->status)) {
        rc = take(e);
    } else if (e->type == XP_EVENT_CLOSED) {
        if (e->status) fprintf(stderr, "%s\n", e->cause);
        closed = text != NULL;
    } else {
        free(buffer); /* SENT, or a failed RECEIVED */
    }
    if (rc == 0) return;
    /* On -EAGAIN too: a peer that asks faster than it reads is dropped, not queued for. */
    const xp_error *why = xp_last_error(ctx);
    fprintf(stderr, "%s\n", rc == why->code ? why->text : strerror(-rc));
    free(buffer);
    xp_disconnect(e->conn, XP_ABORT);
}

int main(int argc, char **argv) {
    xp_ctx *ctx = NULL;
    xp_error why = {.text = "usage: echo serve ADDRESS | echo ADDRESS TEXT"};
    if (argc != 3 || xp_open(NULL, &ctx, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 2;
    }
    char bound[XP_ADDRESS_MAX];
    int rc = 0;
    if (strcmp(argv[1], "serve") == 0) {
        rc = xp_listen(ctx, argv[2], bound, sizeof bound);
        if (rc == 0) printf("%s\n", bound);
        fflush(stdout);
        while (rc >= 0) rc = xp_poll(ctx, on_event, ctx, -1);
    } else {
        text = argv[2];
        rc = xp_connect(ctx, argv[1], NULL, NULL);
        while (rc >= 0 && !closed && (rc = xp_poll(ctx, on_event, ctx, 10000)) > 0) continue;
    }
    if (!closed) fprintf(stderr, "%s\n", rc ? xp_last_error(ctx)->text : "no answer in 10 s");
    xp_close(ctx);
    return !answered;
}
