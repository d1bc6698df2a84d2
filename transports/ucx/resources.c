#include "transports/ucx/resources.h"

#include <errno.h>

#include "core/socket.h"
#include "core/units.h"
#include "transports/ucx/host.h"
#include "transports/ucx/lock_limit.h"
#include "transports/ucx/text.h"

#define NO_WIRE (-1)

/* What `tls` can name. UCX knows a transport only where it has a device, so by itself it cannot
 * tell a misspelling from missing hardware. */
static const struct {
    const char *names;
    int wire;
} families[] = {
    {"tcp", XP_WIRE_TCP},
    {"sm shm mm posix sysv xpmem cma knem", XP_WIRE_SHM},
    {"rc rc_v rc_x rc_verbs rc_mlx5 ud ud_v ud_x ud_verbs ud_mlx5 dc dc_x dc_mlx5 ib srd gga "
     "gga_mlx5",
     XP_WIRE_RDMA},
    {"all self cuda cuda_copy cuda_ipc gdr_copy rc_gda rocm rocm_copy rocm_ipc rocm_gdr ze ze_copy "
     "ze_ipc ze_gdr gaudi gaudi_gdr ugni ugni_smsg ugni_udt ugni_rdma",
     NO_WIRE},
};

typedef struct match {
    char name[UCX_NAME_MAX];
    int wire;
    size_t distance;
} match;

static match nearest_transport(const char *wanted) {
    match best = {.distance = SIZE_MAX};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        char names[UCX_VALUE_MAX];
        (void)snprintf(names, sizeof names, "%s", families[i].names);
        UCX_EACH_TOKEN(name, names, " ") {
            const size_t distance = xp_edit_distance(wanted, name);
            if (distance >= best.distance) continue;
            best = (match){.wire = families[i].wire, .distance = distance};
            (void)snprintf(best.name, sizeof best.name, "%s", name);
        }
    }
    return best;
}

bool ucx_resource_parse(const char *text, ucx_resource *out) {
    if (sscanf(text, "%31[^/]/%31s", out->transport, out->device) != 2) return false;
    const match known = nearest_transport(out->transport);
    if (known.distance != 0 || known.wire == NO_WIRE) return false;
    out->wire = (xp_wire)known.wire;
    return true;
}

/* Adds the wires that `tls` asks for by name to `asked`. */
static int check_transports(const char *tls, ucx_wires *asked, xp_error *why) {
    char names[UCX_VALUE_MAX];
    (void)snprintf(names, sizeof names, "%s", tls);
    UCX_EACH_TOKEN(name, names, "^\\,") {
        name[strcspn(name, ":")] = '\0';
        const match known = nearest_transport(name);
        if (strcmp(known.name, name) != 0)
            return xp_error_set(why, -EINVAL, "unknown transport '%s' in tls: did you mean '%s'?",
                                name, known.name);
        if (known.wire != NO_WIRE && tls[0] != '^') *asked |= UCX_WIRE(known.wire);
    }
    return 0;
}

int ucx_context_create(ucx_config *config, ucp_config_t *ucp, ucp_context_h *out, xp_error *why) {
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    const int result = xp_descriptors_check(UCX_DESCRIPTORS, "start UCX", why);
    if (result != 0) return result;
    /* Newer versions skip bridges, lest they pick a container's. Here the address picks. */
    ucx_config_prefer(config, ucp, "TCP_", "BRIDGE_ENABLE", "y");
    ucx_config_enter(config);
    const ucs_status_t status = ucp_init(&params, ucp, out);
    ucx_config_leave(config);
    return status == UCS_OK ? 0 : ucx_error(why, status, "cannot start UCX");
}

static void print_context(void *context, FILE *stream) {
    ucp_context_print_info(context, stream);
}

/* Lines read "#  resource 2  :  md 1  dev 1  flags -- tcp/lo"; flag 'a' is for wire-up only. */
static void collect(ucx_resources *out, ucp_context_h context) {
    char *text = ucx_text_of(print_context, context);
    if (text == NULL) return;
    UCX_EACH_TOKEN(line, text, "\n") {
        const char *flags = strstr(line, " flags ");
        ucx_resource *resource = &out->all[out->count];
        if (flags == NULL || flags[strlen(" flags ")] == 'a' || out->count == UCX_RESOURCES_MAX ||
            !ucx_resource_parse(strrchr(line, ' ') + 1, resource))
            continue;
        out->wires |= UCX_WIRE(resource->wire);
        out->count++;
    }
    free(text);
}

static int probe(ucx_resources *out, ucx_config *config, ucp_config_t *ucp, xp_error *why) {
    char tls[UCX_VALUE_MAX];
    char devices[UCX_VALUE_MAX];
    ucx_wires asked = 0;
    int result = check_transports(ucx_config_get(ucp, "TLS", tls), &asked, why);
    if (result != 0) return result;
    ucp_context_h context = NULL;
    result = ucx_context_create(config, ucp, &context, why);
    if (result == 0) {
        collect(out, context);
        ucp_cleanup(context);
    } else if (result != -ENODEV) {
        return result;
    }
    if (out->wires != 0) return 0;
    return xp_error_set(
        why, -ENODEV,
        "UCX finds no %sdevice for tls=%s with net_devices=%s; ucx_info -d lists the devices",
        asked == UCX_WIRE(XP_WIRE_RDMA) ? "RDMA " : "", tls,
        ucx_config_get(ucp, "NET_DEVICES", devices));
}

int ucx_resources_probe(ucx_resources *out, ucx_config *config, xp_error *why) {
    ucp_config_t *ucp = NULL;
    int result = ucx_config_read(config, &ucp, why);
    if (result != 0) return result;
    result = probe(out, config, ucp, why);
    ucp_config_release(ucp);
    if (result == 0 && out->wires == UCX_WIRE(XP_WIRE_RDMA)) result = ucx_lock_limit_check(why);
    if (out->wires & UCX_WIRE(XP_WIRE_RDMA)) ucx_lock_limit_fit(config);
    return result;
}

bool ucx_resources_have(const ucx_resources *resources, const char *transport, const char *device) {
    for (size_t i = 0; i < resources->count; i++) {
        const ucx_resource *resource = &resources->all[i];
        if (strcmp(resource->device, device) == 0 && strcmp(resource->transport, transport) == 0)
            return true;
    }
    return false;
}

void ucx_list_add(char list[UCX_VALUE_MAX], const char *name) {
    char names[UCX_VALUE_MAX];
    const size_t len = (size_t)snprintf(names, sizeof names, "%s", list);
    UCX_EACH_TOKEN(present, names, ",") {
        if (strcmp(present, name) == 0) return;
    }
    (void)snprintf(list + len, UCX_VALUE_MAX - len, "%s%s", len != 0 ? "," : "", name);
}
