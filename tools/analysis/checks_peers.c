#include "tools/analysis/checks_peers.h"

#include <stdio.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

/* What should be alike on all hosts. Addresses, CPU lists and the like are not. */
static const char *const host_keys[] = {
    "kernel",      "cpu",      "governor", "locked_memory_bytes", "rdma_core_version",
    "ucx_version", "ucx_rdma", NULL};
static const char *const link_keys[] = {
    "protocol",      "driver",     "firmware",           "link_bits_per_s",         "gid_type",
    "pcie_gt_per_s", "pcie_width", "pcie_payload_bytes", "pcie_read_request_bytes", NULL};
static const char *const mtu_keys[] = {"active_mtu", "interface_mtu", "mtu", NULL};

/* `traits` maps a trait's name to each host's value as text. Takes `name`. */
static void note(json_t *traits, json_t *name, const char *host, const json_t *value) {
    const char *key = json_string_value(name);
    if (value && !json_is_null(value)) {
        char *text = must(json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS));
        json_object_set_new(ensure_object(traits, key), host, json_string(text));
        free(text);
    }
    json_decref(name);
}

/* Ports that are not active, and bridges and tunnels, may differ as they like. */
static void note_links(json_t *traits, const char *host, json_t *links, const char *const *keys) {
    const char *name = NULL;
    json_t *link = NULL;
    json_object_foreach(links, name, link) {
        const bool port = json_object_get(link, "state");
        if (port ? !text_is(link, "state", "ACTIVE") : get_flag(link, "software")) continue;
        for (const char *const *key = keys; *key; key++) {
            note(traits, json_sprintf("%s %s", name, *key), host, json_object_get(link, *key));
        }
    }
}

/* These are noted whole, since a missing member is a difference too. */
static void note_sets(json_t *traits, const char *name, json_t *host) {
    json_t *active = json_array();
    const char *key = NULL;
    json_t *port = NULL;
    json_object_foreach(json_object_get(host, "rdma"), key, port) {
        if (text_is(port, "state", "ACTIVE"))
            json_array_append(active, json_object_get(port, "protocol"));
    }
    note(traits, json_string("the list of active ports"), name, active);
    json_decref(active);
    note(traits, json_string("ucx_settings"), name, json_object_get(host, "ucx_settings"));
}

static json_t *gather(json_t *hosts, trait_kind kind) {
    json_t *traits = json_object();
    const char *name = NULL;
    json_t *host = NULL;
    json_object_foreach(hosts, name, host) {
        for (const char *const *key = host_keys; kind == TRAIT_OTHER && *key; key++) {
            note(traits, json_string(*key), name, json_object_get(host, *key));
        }
        if (kind == TRAIT_OTHER) note_sets(traits, name, host);
        const char *const *keys = kind == TRAIT_MTU ? mtu_keys : link_keys;
        note_links(traits, name, json_object_get(host, "rdma"), keys);
        note_links(traits, name, json_object_get(host, "interfaces"), keys);
    }
    return traits;
}

/* The first host that has the commonest value. */
static const char *typical_host(json_t *values) {
    json_t *counts = json_object();
    const char *host = NULL;
    json_t *value = NULL;
    json_object_foreach(values, host, value) {
        const char *text = json_string_value(value);
        json_object_set_new(counts, text, new_count(get_count(counts, text) + 1));
    }
    const char *best = "";
    json_object_foreach(values, host, value) {
        if (get_count(counts, json_string_value(value)) > get_count(counts, get_text(values, best)))
            best = host;
    }
    json_decref(counts);
    return best;
}

json_t *peers_departures(json_t *hosts, trait_kind kind) {
    json_t *traits = gather(hosts, kind);
    json_t *found = json_object();
    const char *trait = NULL;
    json_t *values = NULL;
    json_object_foreach(traits, trait, values) {
        const char *typical = typical_host(values);
        const char *host = NULL;
        json_t *value = NULL;
        json_object_foreach(values, host, value) {
            if (json_equal(value, json_object_get(values, typical))) continue;
            const char *before = get_text(found, host);
            json_object_set_new(
                found, host,
                json_sprintf("%s%s%s is %s, but %s on %s", before, *before ? "; " : "", trait,
                             json_string_value(value), get_text(values, typical), typical));
        }
    }
    json_decref(traits);
    return found;
}
