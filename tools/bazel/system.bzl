"""Finds the machine's libraries, and offers each as @system//:NAME."""

# Target name: pkg-config module.
_MODULES = {
    "gtest": "gtest_main",
    "hwloc": "hwloc",
    "ibverbs": "libibverbs",
    "jansson": "jansson",
    "pmix": "pmix",
    "rdmacm": "librdmacm",
    "ucx": "ucx",
    "xxhash": "libxxhash",
    "zmq": "libzmq",
}

# Without one of these, the targets that need it are skipped. Any other is an error to lack.
_OPTIONAL = ["ibverbs", "pmix", "rdmacm", "ucx", "zmq"]

# Loaded with dlopen() when they are wanted, so only their headers and search path are used.
_ON_DEMAND = ["pmix"]

_UCX_PARTS = ["ucp", "uct", "ucs", "ucm"]

def _pkg_config(ctx, flag, module):
    result = ctx.execute(["pkg-config", flag, module])
    return result.stdout.strip().split(" ") if result.return_code == 0 else None

def _from_pkg_config(ctx, name):
    version = _pkg_config(ctx, "--modversion", _MODULES[name])
    libs = _pkg_config(ctx, "--libs", _MODULES[name])
    flags = _pkg_config(ctx, "--cflags-only-I", _MODULES[name])
    if None in (version, libs, flags):
        return None
    includes = []
    for flag in flags:
        if flag.startswith("-I") and ctx.path(flag[2:]).exists:
            includes.append("include/{}/{}".format(name, len(includes)))
            ctx.symlink(flag[2:], includes[-1])
    return {
        # Bazel does not watch /usr/include. This makes an upgrade rebuild what uses the library.
        "defines": ["XP_SYSTEM_{}={}".format(name.upper(), version[0])],
        "includes": includes,
        "linkopts": [flag for flag in libs if not (name in _ON_DEMAND and flag.startswith("-l"))],
    }

def _ucx_from_prefix(ctx, prefix):
    """Takes nothing but UCX from the prefix, which may also hold its own rdma-core or libgcc."""
    if not prefix.startswith("/") or not ctx.path(prefix + "/include/ucp/api/ucp.h").exists:
        fail("XPORT_UCX_PREFIX={} must be an absolute path that holds include/ucp".format(prefix))
    lib = prefix + ("/lib64" if ctx.path(prefix + "/lib64/libucp.so").exists else "/lib")
    for part in _UCX_PARTS:
        ctx.symlink("{}/include/{}".format(prefix, part), "include/ucx/" + part)
    return {
        "includes": ["include/ucx"],
        "linkopts": ["{}/lib{}.so".format(lib, part) for part in _UCX_PARTS] + ["-Wl,-rpath," + lib],
    }

def _missing(name):
    if name in _OPTIONAL:
        return {"target_compatible_with": [":missing"]}
    return {"deps": ["install_the_development_package_of_" + name]}

def _library(name, attributes):
    given = ", ".join(["{} = {}".format(key, repr(value)) for key, value in attributes.items()])
    return 'cc_library(name = "{0}", hdrs = glob(["include/{0}/**/*.h"]), {1})'.format(name, given)

def _system_libraries(ctx):
    if not ctx.which("pkg-config"):
        fail("xport finds the machine's libraries with pkg-config, which is not on PATH")
    without = ctx.os.environ.get("XPORT_WITHOUT", "").split(",")
    ucx_prefix = ctx.os.environ.get("XPORT_UCX_PREFIX")
    found = []
    lines = [
        'package(default_visibility = ["//visibility:public"])',
        'constraint_setting(name = "library")',
        'constraint_value(name = "missing", constraint_setting = ":library")',
        _library("csv", {"linkopts": ["-lcsv"]}),  # libcsv has no pkg-config file
    ]
    for name in _MODULES:
        if name in without:
            attributes = None
        elif name == "ucx" and ucx_prefix:
            attributes = _ucx_from_prefix(ctx, ucx_prefix)
        else:
            attributes = _from_pkg_config(ctx, name)
        if attributes:
            found.append(name)
        lines.append(_library(name, attributes or _missing(name)))
    ctx.file("BUILD", "\n".join(lines) + "\n")
    ctx.file("found.bzl", "FOUND = {}\n".format(repr(found)))

system_libraries = repository_rule(
    implementation = _system_libraries,
    environ = [
        "PKG_CONFIG_LIBDIR",
        "PKG_CONFIG_PATH",
        "XPORT_SYSTEM_STAMP",  # tools/ changes it when a library is installed or upgraded
        "XPORT_UCX_PREFIX",
        "XPORT_WITHOUT",
    ],
    local = True,
)
