/* Finds and loads libxport-NAME.so. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/internal.h"

/* The places to look, separated by colons: beside the file that holds this code. */
static void default_path(char *out, size_t cap) {
    static const char anchor = 0;
    char file[PATH_MAX] = "";
    Dl_info info;
    struct link_map *map = NULL;
    const bool in_library =
        dladdr1(&anchor, &info, (void **)&map, RTLD_DL_LINKMAP) && map->l_name[0];
    char *const slash =
        realpath(in_library ? map->l_name : "/proc/self/exe", file) ? strrchr(file, '/') : NULL;
    *out = '\0';
    if (!slash) return;
    *slash = '\0';
    snprintf(out, cap, "%s/xport:%s/../lib/xport", file, file);
}

static int find(const char *name, char file[PATH_MAX], xp_error *why) {
    char beside[2 * PATH_MAX + 32];
    const char *path = secure_getenv("XPORT_PLUGIN_DIR");
    if (!path) {
        default_path(beside, sizeof beside);
        path = beside;
    }
    for (const char *dir = path; *dir;) {
        const int len = (int)strcspn(dir, ":");
        snprintf(file, PATH_MAX, "%.*s/libxport-%s.so", len, dir, name);
        if (len && access(file, F_OK) == 0) return 0;
        dir += len + (dir[len] == ':');
    }
    return xp_error_set(why, -ENOENT,
                        "the %s plugin was not built or installed: no libxport-%s.so in %s", name,
                        name, path);
}

int xp_plugin_load(const xp_backend *backend, const xp_transport **out, xp_error *why) {
    char file[PATH_MAX];
    *out = backend->linked;
    if (*out) return 0;
    const int rc = find(backend->name, file, why);
    if (rc) return rc;
    /* Never unloaded: the libraries behind a plugin leave threads and exit handlers. */
    void *const plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        return xp_error_set(why, -ELIBACC, "the %s plugin needs %s: %s", backend->name,
                            backend->needs, dlerror());
    }
    const xp_transport *const transport = dlsym(plugin, XP_PLUGIN_SYMBOL);
    if (!transport || strcmp(transport->abi, XP_PLUGIN_ABI) != 0) {
        return xp_error_set(why, -ELIBBAD, "%s is for xport %s, and this is %s", file,
                            transport ? transport->abi : "of another kind", XP_PLUGIN_ABI);
    }
    *out = transport;
    return 0;
}
