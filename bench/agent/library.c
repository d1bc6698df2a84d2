/* The driver that runs patterns on libxport. */
#include <errno.h>

#include "bench/agent/driver.h"
#include "bench/base/json.h"
#include "bench/patterns/session_setup.h"

static int library_check(const char *spec, const pattern *traffic, const bench_params *params,
                         xp_error *why) {
    (void)traffic, (void)params;
    return xp_check_spec(spec, why);
}

static int library_open(void *self, seat *place, const char *spec) {
    session *run = self;
    run->place = place;
    return xp_open(spec, &run->ctx, &place->error);
}

static int library_listen(void *self, const char *address, char bound[XP_ADDRESS_MAX]) {
    session *run = self;
    return xp_listen(run->ctx, address, bound, XP_ADDRESS_MAX) ? session_fail(run) : 0;
}

static int library_connect(void *self, topology *linked, const json_t *addresses) {
    return session_connect(self, linked, addresses);
}

static void library_close(void *self) {
    session_close(self);
}

static int library_enter(void *self, const pattern *traffic) {
    session_enter_cell(self, traffic->link_state_size);
    return 0;
}

static int library_pass(void *self, const pattern *traffic) {
    return traffic->pass(self);
}

static void library_leave(void *self) {
    session_leave_cell(self);
}

static int library_describe(void *self, size_t index, xp_conn_info *out) {
    session *run = self;
    if (index == run->link_count) return 0;
    const peer_link *link = run->links[index];
    if (xp_describe(link->conn, out) == 0) return 1;
    return seat_suspect(run->place, link->peer, session_fail(run));
}

static int library_idle(void *self) {
    session *run = self;
    /* Peers that dial early stay queued until this rank knows whom to expect. */
    if (!run->links) return -ENOTCONN;
    session_poll(run, false);
    return xp_arm(run->ctx);
}

static void library_counters(void *self, counter_reading *out) {
    const session *run = self;
    out->count = xp_counters(run->ctx, out->items, XP_COUNTERS_MAX);
}

static void save_setting(void *settings, const char *key, const char *value) {
    json_object_set_new(settings, key, new_text(value));
}

static void library_annotate(void *self, json_t *result) {
    const session *run = self;
    json_t *settings = json_object();
    xp_settings(run->ctx, save_setting, settings);
    json_object_set_new(result, "settings", settings);
    if (run->unregistered.code) {
        json_object_set_new(result, "unregistered", new_text(run->unregistered.text));
    }
}

const driver library_driver = {
    .size = sizeof(session),
    .check = library_check,
    .wires = wires_asked,
    .open = library_open,
    .listen = library_listen,
    .connect = library_connect,
    .close = library_close,
    .enter = library_enter,
    .pass = library_pass,
    .leave = library_leave,
    .describe = library_describe,
    .idle = library_idle,
    .counters = library_counters,
    .annotate = library_annotate,
};
