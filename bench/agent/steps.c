#include "bench/agent/steps.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "bench/agent/continued.h"
#include "bench/agent/data_address.h"
#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/environment/environment.h"
#include "bench/measure/device.h"
#include "bench/measure/placement.h"
#include "core/address.h"
#include "core/error.h"

static int load_cell(seat *place, const json_t *order, const pattern **traffic) {
    *traffic = pattern_find(get_text(order, "pattern"));
    place->size = get_count(order, "size");
    const int rc =
        flags_load(param_flags, &place->params, json_object_get(order, "params"), &place->error);
    if (rc) return rc;
    if (*traffic && place->size <= XP_MESSAGE_MAX && place->params.ranks <= (*traffic)->ranks_max &&
        place->rank < place->params.ranks) {
        return 0;
    }
    xp_error_set(&place->error, -EPROTO, "the coordinator's plan makes no sense");
    return -EPROTO;
}

/* ---- survey ---- */

/* A plugin stays loaded even if it finds no device. */
static void load_backend(const char *spec) {
    xp_ctx *ctx = NULL;
    xp_error ignored;
    if (xp_open(spec, &ctx, &ignored) == 0) xp_close(ctx);
}

int step_survey(agent *rank, const json_t *order, json_t *reply) {
    (void)rank;
    if (!get_flag(order, "wanted")) return 0;
    json_object_set_new(reply, "environment", environment_survey());
    if (get_flag(order, "load")) {
        load_backend("verbs");
        load_backend("ucx");
    }
    return 0;
}

/* "close", for an agent that has nothing open. */
int step_leave(agent *rank, const json_t *order, json_t *reply) {
    (void)rank;
    if (get_flag(order, "wanted")) {
        json_object_set_new(reply, "environment", environment_of_libraries());
    }
    return 0;
}

/* ---- open ---- */

/* `login` is empty if all ranks are on one host. */
static int choose_ip_port(const char *login, local_port *out, xp_error *why) {
    xp_address address;
    const int rc = *login ? data_address_find(login, &address, why)
                          : xp_address_parse("127.0.0.1:0", &address, why);
    if (rc) return rc;
    if (*login && !*out->interface) xp_address_interface(&address, out->interface);
    xp_address_format(&address, out->address);
    return 0;
}

/* The interface is the same for every row, so that all are pinned alike. An empty address means
 * that RDMA was asked for and no port will do. */
static int choose_port(const json_t *order, wire_set wires, local_port *out, xp_error *why) {
    const char *given = get_text(order, "address");
    const char *login = get_text(order, "login");
    *out = (local_port){0};
    if (!*given) {
        device_find_rdma(out);
        const bool rdma = wires & 1U << XP_WIRE_RDMA;
        if (!rdma || (!*out->address && wires != 1U << XP_WIRE_RDMA)) {
            return choose_ip_port(login, out, why);
        }
        return 0;
    }
    const bool bare_v6 = strchr(given, ':') && given[0] != '[';
    char text[2 * XP_ADDRESS_MAX + 256];
    snprintf(text, sizeof text, bare_v6 ? "[%s]:0" : "%s:0", given);
    xp_address address;
    xp_error cause;
    if (xp_address_parse(text, &address, &cause)) {
        return xp_error_set(
            why, cause.code,
            "%s; a data address is an IP address of this host, with no port (ip address)",
            cause.text);
    }
    if (xp_address_is_wildcard(&address)) {
        return xp_error_set(why, -EINVAL, "'%s' is a wildcard; name one address of the host",
                            given);
    }
    if (*login && !data_address_is_routable(&address)) {
        return xp_error_set(
            why, -EINVAL,
            "other hosts cannot reach '%s'; name an address that is not loopback or link-local",
            given);
    }
    xp_address_interface(&address, out->interface);
    xp_address_format(&address, out->address);
    return 0;
}

static int listen_for_peers(agent *rank, const char *address, json_t *reply) {
    seat *place = &rank->place;
    if (!*address) {
        return xp_error_set(&place->error, -ENODEV,
                            "no active RDMA port has an IP address; assign one, or give --address");
    }
    json_t *needs = json_array();
    json_object_set_new(reply, "needs", needs);
    bool dialled = false;
    for (uint32_t peer = 0; peer < place->ranks; peer++) {
        if (!topology_joins(rank->linked, place->rank, peer, place->ranks)) continue;
        if (peer < place->rank) json_array_append_new(needs, new_count(peer));
        dialled |= peer > place->rank;
    }
    char bound[XP_ADDRESS_MAX] = "";
    const int rc = dialled ? rank->engine->listen(rank->self, address, bound) : 0;
    json_object_set_new(reply, "address", new_text(bound));
    return rc;
}

static int load_plan(agent *rank, const json_t *order) {
    seat *place = &rank->place;
    if (!text_is(order, "version", CHANNEL_VERSION)) {
        return xp_error_set(&place->error, -EPROTO, "the agent is version %s, the coordinator %s",
                            CHANNEL_VERSION, get_text(order, "version"));
    }
    const pattern *traffic = NULL;
    place->rank = (uint32_t)get_count(order, "rank");
    place->host_rank = (uint32_t)get_count(order, "host_rank");
    place->nonce = get_count(order, "nonce");
    const int rc = load_cell(place, order, &traffic);
    if (rc) return rc;
    place->ranks = (uint32_t)place->params.ranks;
    rank->linked = traffic->linked;
    rank->heart.timeout_ns = get_count(order, "timeout_ns");
    return pulse_start(&rank->heart, &place->error);
}

int step_open(agent *rank, const json_t *order, json_t *reply) {
    seat *place = &rank->place;
    const char *spec = get_text(order, "spec");
    rank->engine = driver_for(spec);
    rank->wires = rank->engine->wires(spec);
    local_port port;
    int rc = load_plan(rank, order);
    if (!rc) rc = choose_port(order, rank->wires, &port, &place->error);
    if (rc) return rc;

    /* Before the driver allocates, so that its memory is near too. */
    const int cpu = placement_choose((uint32_t)get_count(order, "local_rank"), port.interface,
                                     place->params.pin == PIN_CORE, &place->error);
    if (cpu < 0) return cpu;
    json_object_set_new(reply, "cpu", json_integer(cpu));
    seat_advance(place);

    rank->self = must_calloc(1, rank->engine->size);
    rc = rank->engine->open(rank->self, place, spec);
    return rc ? rc : listen_for_peers(rank, port.address, reply);
}

int step_connect(agent *rank, const json_t *order, json_t *reply) {
    (void)reply;
    return rank->engine->connect(rank->self, rank->linked, json_object_get(order, "addresses"));
}

/* ---- measure ---- */

static json_t *save_link(const xp_conn_info *info) {
    const bool rdma = info->wire == XP_WIRE_RDMA;
    return json_pack("{ss so so so so so so sb}", "wire", wire_name(info->wire), "device",
                     new_text(info->device), "port", rdma ? new_count(info->port) : json_null(),
                     "gid_index", info->gid_index < 0 ? json_null() : json_integer(info->gid_index),
                     "mtu", info->mtu ? new_count(info->mtu) : json_null(), "eager_max",
                     new_count(info->eager_max), "detail", new_text(info->detail), "software",
                     rdma && device_is_software(info->device));
}

/* Asked after the traffic, as UCX changes lanes once it is wired up. Every connection is checked.
 */
static int describe_links(agent *rank, json_t *reply) {
    xp_conn_info info;
    for (size_t i = 0;; i++) {
        const int rc = rank->engine->describe(rank->self, i, &info);
        if (rc <= 0) return rc;
        if (rank->wires && !(rank->wires & 1U << info.wire)) {
            return xp_error_set(&rank->place.error, -EMEDIUMTYPE,
                                "the spec asks for %s, but the traffic went over %s (%s)",
                                wire_name((xp_wire)__builtin_ctz(rank->wires)),
                                wire_name(info.wire), info.device);
        }
        json_t *link = save_link(&info);
        if (link_outranks(link, json_object_get(reply, "link")))
            json_object_set(reply, "link", link);
        json_decref(link);
    }
}

static int run_pass(agent *rank, const pattern *traffic, uint64_t duration_ns, bool timed) {
    meter *gauge = &rank->place.gauge;
    meter_reset(gauge, duration_ns, timed);
    if (timed) gauge->trips_min = MAX(gauge->trips_min, rank->place.mix.trips_min);
    return rank->engine->pass(rank->self, traffic);
}

static int run_timed(agent *rank, const pattern *traffic, json_t *reply) {
    const driver *engine = rank->engine;
    counter_reading before = {0};
    counter_reading after = {0};
    if (engine->counters) engine->counters(rank->self, &before);
    const int rc = run_pass(rank, traffic, rank->place.params.time, true);
    if (rc) return rc;
    if (engine->counters) engine->counters(rank->self, &after);

    json_t *values = json_object();
    json_t *kinds = json_object();
    counters_between(&before, &after, values, kinds);
    json_object_set_new(reply, "counters", values);
    json_object_set_new(reply, "counter_kinds", kinds);
    json_object_set_new(reply, "meter", meter_save(&rank->place.gauge));
    json_object_set_new(reply, "round_trips", histogram_save(&rank->place.gauge.round_trips));
    if (engine->annotate) engine->annotate(rank->self, reply);
    return describe_links(rank, reply);
}

/* The timed pass follows the warm-up with no word to the coordinator: in a pause the CPU would
 * cool, and a traffic shaper would save up a burst. */
int step_measure(agent *rank, const json_t *order, json_t *reply) {
    seat *place = &rank->place;
    const pattern *traffic = NULL;
    int rc = place->error.code; /* from the wait for this order */
    if (!rc) rc = load_cell(place, order, &traffic);
    if (!rc) rc = deck_load(&place->mix, json_object_get(order, "mix"), &place->error);
    if (!rc) rc = rank->engine->enter(rank->self, traffic);
    if (!rc && place->params.warmup) rc = run_pass(rank, traffic, place->params.warmup, false);
    if (!rc) rc = run_timed(rank, traffic, reply);
    json_object_set_new(reply, "suspended", json_boolean(continued_take()));
    if (!rc) rank->engine->leave(rank->self);
    return rc;
}

/* Peers that got this order first have hung up already, which is no failure. */
int step_close(agent *rank, const json_t *order, json_t *reply) {
    rank->engine->close(rank->self);
    free(rank->self);
    rank->self = NULL;
    json_decref(rank->place.gauge.detail);
    deck_free(&rank->place.mix);
    const int rc = step_leave(rank, order, reply);
    pulse_stop(&rank->heart);
    return rc;
}
