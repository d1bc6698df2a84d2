#include "bench/base/wire.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "bench/base/spec.h"

const char *wire_name(xp_wire wire) {
    static const char *const names[] = {
        [XP_WIRE_TCP] = "tcp", [XP_WIRE_RDMA] = "rdma", [XP_WIRE_SHM] = "shm"};
    return names[wire];
}

/* A backend's name or one of UCX's transports, with any suffix such as "_verbs". */
static wire_set wire_of_word(const char *word) {
    static const struct {
        xp_wire wire;
        const char *words[8];
    } known[] = {
        {XP_WIRE_TCP, {"tcp"}},
        {XP_WIRE_RDMA, {"verbs", "ib", "rc", "ud", "dc"}},
        {XP_WIRE_SHM, {"sm", "shm", "mm", "posix", "sysv", "xpmem"}},
    };
    const size_t len = strcspn(word, "_: ");
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        for (const char *const *name = known[i].words; *name; name++) {
            if (strlen(*name) == len && !strncasecmp(*name, word, len)) return 1U << known[i].wire;
        }
    }
    return 0;
}

static wire_set wires_of_tls(char *settings) {
    wire_set wires = 0;
    bool inside = false;
    while (settings) {
        char *item = strsep(&settings, ",");
        if (strchr(item, '=')) inside = spec_same_key("ucx", strsep(&item, "="), "tls");
        if (!inside) continue;
        item += strspn(item, " ");
        if (item[0] == '^' || !strcasecmp(item, "all")) return 0;
        wires |= wire_of_word(item);
    }
    return wires;
}

wire_set wires_asked(const char *spec) {
    char *copy = must(strdup(spec + strspn(spec, " ")));
    char *settings = copy;
    wire_set wires = wire_of_word(strsep(&settings, ":"));
    if (!wires) wires = wires_of_tls(settings);
    free(copy);
    return wires;
}

static int distance(const json_t *link) {
    if (!link) return 0;
    if (text_is(link, "wire", wire_name(XP_WIRE_SHM))) return 1;
    return text_is(link, "device", "lo") ? 2 : 3;
}

bool link_outranks(const json_t *link, const json_t *other) {
    if (distance(link) != distance(other)) return distance(link) > distance(other);
    return get_count(link, "mtu") < get_count(other, "mtu");
}
