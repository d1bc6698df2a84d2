/* Nothing here links UCX or libibverbs: it asks the copies that a backend has loaded. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/environment/environment.h"

static void *loaded(const char *soname) {
    return dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
}

/* ISO C has no cast from dlsym()'s result to a function. */
#define FIND(library, name, pointer) (*(void **)&(pointer) = dlsym(library, name))

#if __has_include(<infiniband/verbs.h>)
#include <infiniband/verbs.h>

typedef struct verbs_calls {
    struct ibv_device **(*list)(int *count);
    void (*free_list)(struct ibv_device **list);
    struct ibv_context *(*open)(struct ibv_device *device);
    int (*close)(struct ibv_context *context);
    int (*query)(struct ibv_context *context, uint8_t port, struct ibv_port_attr *out);
} verbs_calls;

static void add_device_mtus(json_t *ports, const verbs_calls *verbs, struct ibv_device *device) {
    struct ibv_context *context = verbs->open(device);
    if (!context) return;
    struct ibv_port_attr attr = {0};
    for (uint8_t port = 1; port && verbs->query(context, port, &attr) == 0; port++) {
        char key[sizeof device->name + sizeof ":255"];
        snprintf(key, sizeof key, "%s:%u", device->name, port);
        json_object_set_new(ports, key,
                            json_pack("{si si}", "active_mtu", 128 << attr.active_mtu, "max_mtu",
                                      128 << attr.max_mtu));
    }
    verbs->close(context);
}

static json_t *port_mtus(void *library) {
    json_t *ports = json_object();
    verbs_calls verbs;
    const bool whole = FIND(library, "ibv_get_device_list", verbs.list) &&
                       FIND(library, "ibv_free_device_list", verbs.free_list) &&
                       FIND(library, "ibv_open_device", verbs.open) &&
                       FIND(library, "ibv_close_device", verbs.close) &&
                       FIND(library, "ibv_query_port", verbs.query);
    struct ibv_device **devices = whole ? verbs.list(NULL) : NULL;
    if (!devices) return ports;
    for (size_t i = 0; devices[i]; i++) add_device_mtus(ports, &verbs, devices[i]);
    verbs.free_list(devices);
    return ports;
}
#else
static json_t *port_mtus(void *library) {
    (void)library;
    return json_object();
}
#endif

/* rdma-core has no call for it, but names the file libibverbs.so.1.ABI.VERSION. */
static json_t *rdma_core_version(void *library) {
    const struct link_map *map = NULL;
    char path[PATH_MAX];
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) || !realpath(map->l_name, path)) {
        return json_null();
    }
    int skipped = 0;
    (void)sscanf(basename(path), "libibverbs.so.1.%*[0-9].%n", &skipped);
    return new_text(skipped ? basename(path) + skipped : NULL);
}

static void add_ucx(json_t *out, void *library) {
    const char *(*version)(void) = NULL;
    if (!FIND(library, "ucp_get_version_string", version)) return;
    json_object_set_new(out, "ucx_version", new_text(version()));
    /* UCX loads every transport module that it has, whether or not there is a device for it. */
    void *module = loaded("libuct_ib.so.0");
    json_object_set_new(out, "ucx_rdma", json_boolean(module));
    if (module) dlclose(module);
}

json_t *environment_of_libraries(void) {
    json_t *out = json_object();
    void *verbs = loaded("libibverbs.so.1");
    if (verbs) {
        json_object_set_new(out, "rdma_core_version", rdma_core_version(verbs));
        json_object_set_new(out, "rdma", port_mtus(verbs));
        dlclose(verbs);
    }
    void *ucx = loaded("libucp.so.0");
    if (ucx) {
        add_ucx(out, ucx);
        dlclose(ucx);
    }
    return out;
}
