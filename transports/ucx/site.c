/* Sites, and the registrations that belong to one. */
#include <errno.h>

#include "transports/ucx/backend.h"

static int configure(ucx_site *site, ucx_ctx *ucx, xp_error *why) {
    /* UCX 1.13 overruns its heap if a connection over IPv6 meets an interface on IPv4. */
    if (site->place.family == AF_INET6 && ucx_config_is_set(&ucx->config, "TCP_AF_PRIO"))
        return xp_error_set(why, -EINVAL, "tcp_af_prio follows from an IPv6 address: leave it out");
    int result = ucx_config_read(&ucx->config, &site->config, why);
    if (result != 0) return result;
    ucx_place_configure(&site->place, &ucx->allowed, &ucx->config, site->config);
    result = ucx_context_create(&ucx->config, site->config, &site->context, why);
    if (result != 0) ucp_config_release(site->config);
    return result;
}

ucx_site *ucx_site_at(ucx_ctx *ucx, const ucx_place *place, xp_error *why) {
    for (size_t i = 0; i < ucx->site_count; i++)
        if (memcmp(&ucx->sites[i].place, place, sizeof *place) == 0) return &ucx->sites[i];
    if (ucx->site_count == UCX_SITES_MAX) {
        xp_error_set(why, -ENOSPC, "a ucx context uses at most %d interfaces", UCX_SITES_MAX);
        return NULL;
    }
    ucx_site *site = &ucx->sites[ucx->site_count];
    *site = (ucx_site){.index = ucx->site_count, .place = *place};
    if (configure(site, ucx, why) != 0) return NULL;
    ucx->site_count++;
    return site;
}

void ucx_site_destroy(ucx_site *site) {
    ucp_cleanup(site->context);
    ucp_config_release(site->config);
}

static ucs_status_t map(ucx_mr *mr, const ucx_site *site) {
    if (mr->handles[site->index] != NULL) return UCS_OK;
    const ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = mr->base.buf,
        .length = mr->base.len};
    ucp_mem_h handle = NULL;
    (void)ucx_log_take();
    const ucs_status_t status = ucp_mem_map(site->context, &params, &handle);
    if (status == UCS_OK) mr->handles[site->index] = handle;
    return status;
}

/* A site that is made later maps the memory when it first uses it. */
int ucx_pin(xp_mr *mr) {
    ucx_ctx *ucx = ucx_ctx_of(mr->ctx);
    for (size_t i = 0; i < ucx->site_count; i++) {
        const ucs_status_t status = map(XP_CONTAINER(mr, ucx_mr, base), &ucx->sites[i]);
        if (status == UCS_OK) continue;
        ucx_unpin(mr);
        return ucx_error(&ucx->base.error, status, "cannot register memory with UCX");
    }
    return 0;
}

void ucx_unpin(xp_mr *mr) {
    const ucx_ctx *ucx = ucx_ctx_of(mr->ctx);
    ucp_mem_h *handles = XP_CONTAINER(mr, ucx_mr, base)->handles;
    for (size_t i = 0; i < ucx->site_count; i++) {
        if (handles[i] != NULL) (void)ucp_mem_unmap(ucx->sites[i].context, handles[i]);
        handles[i] = NULL;
    }
}

ucs_status_t ucx_use_registration(const ucx_site *site, const xp_op *op,
                                  ucp_request_param_t *params) {
    if (op == NULL || op->mr == NULL || op->len == 0) return UCS_OK;
    ucx_mr *mr = XP_CONTAINER(op->mr, ucx_mr, base);
    const ucs_status_t status = map(mr, site);
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    params->memh = mr->handles[site->index];
    return status;
}
