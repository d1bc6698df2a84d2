/* The lanes that UCX really gave an endpoint. */
#include <errno.h>
#include <netinet/tcp.h>

#include "transports/ucx/backend.h"
#include "transports/ucx/text.h"

#define LANES_MAX 64

/* Those that carry data. The first carries the active messages. */
typedef struct lanes {
    ucx_resource all[LANES_MAX];
    size_t count;
} lanes;

static void print_endpoint(void *ep, FILE *stream) {
    ucp_ep_print_info(ep, stream);
}

/* A line reads "#  lane[1]:  0:rc_verbs/mlx5_0:1.0 md[0]  -> md[0]/ib rma_bw#0 am am_bw#0". */
static void read_lane(lanes *out, char *line) {
    char name[2 * UCX_NAME_MAX];
    if (out->count == LANES_MAX || sscanf(line, "# lane[%*[0-9]]: %*[0-9]:%63s", name) != 1) return;
    char *path = strrchr(name, '.');
    if (path != NULL) *path = '\0';
    bool messages = false;
    bool bulk = false;
    UCX_EACH_TOKEN(role, line, " #") {
        messages |= strcmp(role, "am") == 0;
        bulk |= strcmp(role, "am_bw") == 0 || strcmp(role, "rma_bw") == 0;
    }
    ucx_resource lane;
    if (!(messages || bulk) || !ucx_resource_parse(name, &lane)) return;
    if (messages && out->count != 0) {
        out->all[out->count++] = out->all[0];
        out->all[0] = lane;
    } else {
        out->all[out->count++] = lane;
    }
}

static int read_lanes(const ucx_conn *conn, lanes *out, xp_error *why) {
    out->count = 0;
    char *text = conn->ep != NULL ? ucx_text_of(print_endpoint, conn->ep) : NULL;
    if (text != NULL) UCX_EACH_TOKEN(line, text, "\n") read_lane(out, line);
    free(text);
    if (out->count != 0) return 0;
    xp_error_set(why, -ENOTCONN, "UCX shows no lane to the peer");
    return -ENOTCONN;
}

/* Splits "mlx5_0:1", and returns the port: 0 if the device has none. */
static uint32_t name_device(const ucx_resource *lane, char device[XP_NAME_MAX]) {
    (void)snprintf(device, XP_NAME_MAX, "%s", lane->device);
    char *colon = lane->wire == XP_WIRE_RDMA ? strchr(device, ':') : NULL;
    if (colon == NULL) return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* A worker may have TCP only to set connections up; data on it would be a silent fallback. */
int ucx_lanes_check(ucx_conn *conn) {
    xp_ctx *ctx = conn->base.ctx;
    lanes found;
    if (read_lanes(conn, &found, &ctx->scratch) != 0)
        return xp_conn_fail(&conn->base, &ctx->scratch);
    for (size_t i = 0; i < found.count; i++) {
        const ucx_resource *lane = &found.all[i];
        if (!ucx_resources_have(&ucx_ctx_of(ctx)->allowed, lane->transport, lane->device))
            return XP_CONN_FAIL(&conn->base, -EHOSTUNREACH,
                                "from this address UCX would use %s/%s, which tls and net_devices "
                                "rule out: use an address of the device that you want",
                                lane->transport, lane->device);
    }
    conn->over_tcp = found.all[0].wire == XP_WIRE_TCP;
    /* UCX reads its own TCP stream by a socket that outlives the endpoint, so a rendezvous with
     * itself would write to a buffer after an abort had given it back. */
    conn->always_eager = conn->over_tcp && ucx_conn_by_key(ucx_ctx_of(ctx), conn->peer_key) != NULL;
    if (!conn->over_tcp) conn->base.unit_max = ucx_ctx_of(ctx)->segment_unit_max;
    if (found.all[0].wire == XP_WIRE_RDMA && ctx->rdma_device[0] == '\0')
        ctx->rdma_port = name_device(&found.all[0], ctx->rdma_device);
    return 0;
}

/* UCX does not tell which GID it took, so this is known only where the backend chose it. */
static int32_t gid_index_of(const ucx_worker *worker, const ucx_resource *lane) {
    const ucx_config *config = &worker->ucx->config;
    const bool ours = strcmp(lane->device, worker->site->place.rdma) == 0 &&
                      !ucx_config_is_set(config, "NET_DEVICES") &&
                      !ucx_config_is_set(config, "IB_GID_INDEX");
    return ours ? worker->site->place.gid_index : -1;
}

/* Nor does it tell its path MTU. On RoCE that is the port's, unless a setting lowers it. */
static uint32_t mtu_of(const ucx_conn *conn, const xp_conn_info *info) {
    const ucx_config *config = &conn->worker->ucx->config;
    struct tcp_info tcp = {0};
    if (info->wire == XP_WIRE_TCP)
        (void)getsockopt(conn->control.fd, IPPROTO_TCP, TCP_INFO, &tcp, &(socklen_t){sizeof tcp});
    const bool known = info->gid_index >= 0 && !ucx_config_is_set(config, "IB_PATH_MTU") &&
                       !ucx_config_is_set(config, "RC_PATH_MTU");
    return known ? conn->worker->site->place.roce_mtu : tcp.tcpi_pmtu;
}

int ucx_describe(xp_conn *base, xp_conn_info *out) {
    const ucx_conn *conn = ucx_conn_of(base);
    lanes found;
    const int result = read_lanes(conn, &found, &base->ctx->error);
    if (result != 0) return result;
    const ucx_resource *first = &found.all[0];
    out->wire = first->wire;
    out->port = name_device(first, out->device);
    out->gid_index = gid_index_of(conn->worker, first);
    out->mtu = mtu_of(conn, out);
    /* Between two addresses of one host, packets cross loopback whichever device UCX names. */
    if (first->wire == XP_WIRE_TCP && ucx_peer_is_local(conn))
        (void)xp_address_route(&base->local, &base->peer, out->device);
    char list[UCX_VALUE_MAX] = "";
    for (size_t i = 0; i < found.count; i++) {
        char name[2 * UCX_NAME_MAX];
        (void)snprintf(name, sizeof name, "%s/%s", found.all[i].transport, found.all[i].device);
        ucx_list_add(list, name);
    }
    (void)snprintf(out->detail, sizeof out->detail, "%.*s", (int)sizeof out->detail - 1, list);
    return 0;
}
