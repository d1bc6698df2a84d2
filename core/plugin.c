/* Finds and loads libxport-NAME.so. */
#include "core/plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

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

int xp_plugin_find(const char *name, const char *needs, const char *symbol, const void **out,
                   xp_error *why) {
    char file[PATH_MAX];
    const int rc = find(name, file, why);
    if (rc) return rc;
    /* Only a program that holds its own libc cannot find itself, and a plugin crashes there. */
    if (!dladdr(__func__, &(Dl_info){0}))
        return xp_error_set(why, -ELIBACC, "the %s plugin needs a program not linked -static",
                            name);
    /* Never unloaded: the libraries behind a plugin leave threads and exit handlers. */
    void *const plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        return xp_error_set(why, -ELIBACC, "the %s plugin needs %s: %s", name, needs, dlerror());
    *out = dlsym(plugin, symbol);
    return *out ? 0 : xp_error_set(why, -ELIBBAD, "%s is not an xport plugin", file);
}
