#ifndef XPORT_CORE_PLUGIN_H
#define XPORT_CORE_PLUGIN_H

#include "core/xport.h"

/* Loads libxport-NAME.so, for good, and finds `symbol` in it. `needs` is the system library that
 * it needs, in words. -ENOENT: there is no such plugin. -ELIBACC: it does not load. */
int xp_plugin_find(const char *name, const char *needs, const char *symbol, const void **out,
                   xp_error *why);

#endif
