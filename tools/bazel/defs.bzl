"""The rules that every BUILD file uses."""

load("@system//:found.bzl", "FOUND")

# Each plugin, its folder, and the @system libraries without which it is left out.
_PLUGINS = [
    ("ucx", "transports/ucx", ["ucx"]),
    ("verbs", "transports/verbs", ["ibverbs", "rdmacm", "xxhash"]),
    ("floor-verbs", "bench/floors", ["ibverbs", "rdmacm"]),
]

PLUGINS = {
    name: "//{}:libxport-{}.so".format(folder, name)
    for name, folder, needs in _PLUGINS
    if all([library in FOUND for library in needs])
}

# Where a test finds them among its runfiles.
PLUGIN_ENV = {"XPORT_PLUGIN_DIR": ":".join([folder for _, folder, _ in _PLUGINS])}

_COMMON = ["-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]

_C = _COMMON + [
    "-std=c11",
    "-fvisibility=hidden",
    "-Wconversion",
    "-Wformat=2",
    "-Wmissing-prototypes",
    "-Wshadow",
    "-Wstrict-prototypes",
    "-Wvla",
]

# GoogleTest's macros take several times longer to compile when optimised.
_CXX = _COMMON + ["-std=c++17", "-O0", "-U_FORTIFY_SOURCE"]

def xp_library(name, copts = [], **kwargs):
    """A C library. It is linked whole, so that a shared object keeps all that it exports."""
    native.cc_library(name = name, copts = _C + copts, linkstatic = True, alwayslink = True, **kwargs)

def xp_binary(name, copts = [], **kwargs):
    """A C program."""
    native.cc_binary(name = name, copts = _C + copts, **kwargs)

def xp_shared(name, linkopts = [], **kwargs):
    """A shared object that leaves no symbol for its loader to supply."""
    xp_binary(name = name, linkshared = True, linkopts = ["-Wl,-z,defs"] + linkopts, **kwargs)

def xp_plugin(name, visibility = ["//:__pkg__", "//tests:__subpackages__"], **kwargs):
    """The backend libxport-NAME.so. Bazel skips it where a @system library in `deps` is missing."""
    xp_shared(name = "libxport-{}.so".format(name), visibility = visibility, **kwargs)

def xp_test(name, copts = [], deps = [], env = {}, linkopts = [], size = "small", **kwargs):
    """A GoogleTest program; main() is supplied. One that depends on //:static finds the plugins."""
    native.cc_test(
        name = name,
        copts = _CXX + copts,
        deps = deps + ["@system//:gtest"],
        env = dict(PLUGIN_ENV, **env),
        linkopts = linkopts + ["-lstdc++"],
        linkstatic = True,
        size = size,
        **kwargs
    )

def xp_test_library(name, deps = [], **kwargs):
    """GoogleTest code that several programs share."""
    native.cc_library(
        name = name,
        testonly = True,
        copts = _CXX,
        deps = deps + ["@system//:gtest"],
        linkstatic = True,
        **kwargs
    )

def xp_tree(name, files, **kwargs):
    """Lays out `files`, pairs of a path and a label, under NAME/.

    The files are real copies, because the library looks for plugins beside its real path."""
    native.genrule(
        name = name,
        srcs = [label for _, label in files],
        outs = ["{}/{}".format(name, path) for path, _ in files],
        cmd = " && ".join(["cp $(location {}) $(RULEDIR)/{}/{}".format(label, name, path) for path, label in files]),
        **kwargs
    )

def _objects(ctx):
    inputs = ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
    return DefaultInfo(files = depset([
        file
        for linker_input in inputs
        for library in linker_input.libraries
        for file in library.pic_objects or library.objects
    ]))

xp_objects = rule(
    doc = "The object files of a library and of all that it depends on.",
    implementation = _objects,
    attrs = {"library": attr.label(providers = [CcInfo])},
)
