/* The driver that runs floors: floor-tcp, floor-shm and floor-verbs[:op=send|write|read]. */
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "bench/agent/driver.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/floors/passes.h"
#include "bench/floors/socket.h"
#include "core/plugin.h"

typedef struct floor_kind {
    const char *spec;
    xp_wire wire;
    floor_op op;
    const floor_wire *linked; /* NULL: the plugin */
} floor_kind;

static const floor_kind kinds[] = {
    {"floor-tcp", XP_WIRE_TCP, FLOOR_SEND, &floor_tcp},
    {"floor-shm", XP_WIRE_SHM, FLOOR_SEND, &floor_shm},
    {"floor-verbs", XP_WIRE_RDMA, FLOOR_SEND, NULL},
    {"floor-verbs:op=send", XP_WIRE_RDMA, FLOOR_SEND, NULL},
    {"floor-verbs:op=write", XP_WIRE_RDMA, FLOOR_WRITE, NULL},
    {"floor-verbs:op=read", XP_WIRE_RDMA, FLOOR_READ, NULL},
};

typedef struct floor_rank {
    seat *place;
    const floor_kind *kind;
    const floor_wire *wire;
    floor_end *end;
    int listener;
} floor_rank;

static const floor_kind *kind_of(const char *spec) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcasecmp(kinds[i].spec, spec) == 0) return &kinds[i];
    }
    return NULL;
}

static int floor_check(const char *spec, const pattern *traffic, const bench_params *params,
                       xp_error *why) {
    if (!kind_of(spec)) {
        return xp_error_set(
            why, -EINVAL,
            "no floor '%.64s': there are floor-tcp, floor-shm and floor-verbs[:op=send|write|read]",
            spec);
    }
    if (traffic != &pingpong_pattern && traffic != &stream_pattern) {
        return xp_error_set(why, -EINVAL, "a floor runs only pingpong and stream");
    }
    if (params->peers != 1 || params->batch != 1 || params->window != FLAG_AUTO ||
        params->compute || params->wait == WAIT_SLEEP || params->buffers != BUFFERS_HOT ||
        params->touch || params->verify) {
        return xp_error_set(
            why, -EINVAL,
            "a floor only spins, on one connection and one untouched buffer: it takes no --peers, "
            "--batch, --window, --compute, --wait sleep, --buffers, --touch or --verify");
    }
    return 0;
}

static wire_set floor_wires(const char *spec) {
    return kind_of(spec) ? 1U << kind_of(spec)->wire : 0;
}

static int floor_open(void *self, seat *place, const char *spec) {
    floor_rank *rank = self;
    *rank = (floor_rank){.place = place, .kind = kind_of(spec)};
    if (!rank->kind) return xp_error_set(&place->error, -EINVAL, "no floor '%.64s'", spec);
    const void *wire = rank->kind->linked;
    int rc =
        wire ? 0 : xp_plugin_find("floor-verbs", "rdma-core", FLOOR_SYMBOL, &wire, &place->error);
    if (rc) return rc;
    rank->wire = wire;
    if (rank->wire->probe) rc = rank->wire->probe(&place->error);
    rank->end = must_calloc(1, rank->wire->size);
    *rank->end = (floor_end){.listens = place->rank == 0,
                             .op = rank->kind->op,
                             .nonce = place->nonce,
                             .why = &place->error};
    return rc;
}

static int floor_start_listening(void *self, const char *address, char bound[XP_ADDRESS_MAX]) {
    floor_rank *rank = self;
    xp_address parsed;
    const int rc = xp_address_parse(address, &parsed, &rank->place->error);
    rank->listener = rc ? rc : floor_listen(&parsed, &rank->place->error);
    if (rank->listener < 0) return rank->listener;
    xp_address_format(&parsed, bound);
    return 0;
}

static int suspect_other(const floor_rank *rank, int rc) {
    return seat_suspect(rank->place, 1 - rank->place->rank, rc);
}

static int floor_connect(void *self, topology *linked, const json_t *addresses) {
    (void)linked;
    const floor_rank *rank = self;
    floor_end *end = rank->end;
    if (end->listens) {
        end->control = floor_accept(rank->listener, end->nonce, end->why);
        close(rank->listener);
    } else if (xp_address_parse(get_text(addresses, "0"), &end->peer, end->why) == 0) {
        end->control = floor_dial(&end->peer, end->nonce, end->why);
    }
    if (end->why->code) return suspect_other(rank, end->why->code);
    getsockname(end->control, &end->local.any, &(socklen_t){sizeof end->local});
    getpeername(end->control, &end->peer.any, &(socklen_t){sizeof end->peer});
    return 0;
}

static void floor_close(void *self) {
    const floor_rank *rank = self;
    close(rank->end->control);
    free(rank->end);
}

static int floor_enter(void *self, const pattern *traffic) {
    const floor_rank *rank = self;
    rank->end->size = rank->place->size;
    rank->end->streams = traffic->streams;
    return suspect_other(rank, rank->wire->enter(rank->end));
}

static int floor_run(void *self, const pattern *traffic) {
    (void)traffic;
    const floor_rank *rank = self;
    return suspect_other(rank, floor_pass(rank->wire, rank->end, rank->place));
}

static void floor_leave(void *self) {
    const floor_rank *rank = self;
    rank->wire->leave(rank->end);
}

static int floor_describe(void *self, size_t index, xp_conn_info *out) {
    const floor_rank *rank = self;
    if (index) return 0;
    *out = (xp_conn_info){.wire = rank->kind->wire, .gid_index = -1};
    rank->wire->describe(rank->end, out);
    return 1;
}

const driver floor_driver = {
    .size = sizeof(floor_rank),
    .check = floor_check,
    .wires = floor_wires,
    .open = floor_open,
    .listen = floor_start_listening,
    .connect = floor_connect,
    .close = floor_close,
    .enter = floor_enter,
    .pass = floor_run,
    .leave = floor_leave,
    .describe = floor_describe,
};
