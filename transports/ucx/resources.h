/* The transports and devices that the user's settings allow, as UCX itself resolves them. */
#ifndef XPORT_TRANSPORTS_UCX_RESOURCES_H
#define XPORT_TRANSPORTS_UCX_RESOURCES_H

#include "transports/ucx/config.h"

#define UCX_RESOURCES_MAX 128 /* UCP's own limit */
#define UCX_NAME_MAX 32
/* Enough to make a context or a worker. Short of descriptors, UCX aborts or blames the device. */
#define UCX_DESCRIPTORS 16

/* A set of xp_wire. */
typedef uint32_t ucx_wires;
#define UCX_WIRE(wire) ((ucx_wires)1 << (wire))

typedef struct ucx_resource {
    char transport[UCX_NAME_MAX]; /* "rc_verbs" */
    char device[UCX_NAME_MAX];    /* "mlx5_0:1" */
    xp_wire wire;
} ucx_resource;

typedef struct ucx_resources {
    ucx_resource all[UCX_RESOURCES_MAX];
    size_t count;
    ucx_wires wires;
} ucx_resources;

/* Binds no socket. -ENODEV, with the reason, if nothing that was asked for can carry messages. */
int ucx_resources_probe(ucx_resources *out, ucx_config *config, xp_error *why);

/* Reads "transport/device"; false unless that is on one of our wires. */
bool ucx_resource_parse(const char *text, ucx_resource *out);

bool ucx_resources_have(const ucx_resources *resources, const char *transport, const char *device);

/* Appends to a comma-separated list, unless `name` is in it. */
void ucx_list_add(char list[UCX_VALUE_MAX], const char *name);

/* A context with the features that the backend needs. */
int ucx_context_create(ucx_config *config, ucp_config_t *ucp, ucp_context_h *out, xp_error *why);

#endif
