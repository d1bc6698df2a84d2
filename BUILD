load("//tools/bazel:defs.bzl", "PLUGINS", "xp_library", "xp_objects", "xp_shared", "xp_tree")

package(default_visibility = ["//visibility:public"])

SONAME = "libxport.so.0"

PLUGIN_FILES = [("xport/libxport-{}.so".format(name), label) for name, label in PLUGINS.items()]

# For applications: <xport.h>, and the shared library with the plugins beside it.
cc_library(
    name = "xport",
    srcs = ["lib/" + SONAME],
    hdrs = ["//core:xport.h"],
    data = [":lib"],
    strip_include_prefix = "core",
)

# For our own programs, which also call core's helpers.
xp_library(
    name = "static",
    data = PLUGINS.values(),
    deps = [
        "//core",
        "//core:api",
        "//transports",
    ],
)

xp_shared(
    name = "libxport.so",
    linkopts = [
        "-Wl,-soname," + SONAME,
        "-Wl,--version-script=$(location //tools/bazel:exports.lds)",
    ],
    deps = [
        ":static",
        "//tools/bazel:exports.lds",
    ],
)

xp_objects(
    name = "objects",
    library = ":static",
)

# One object, so that the names that its parts share can be made local.
genrule(
    name = "archive",
    srcs = [":objects"],
    outs = ["libxport.a"],
    cmd = """ld -r -o $(@D)/xport.o $(SRCS)
             objcopy --localize-hidden $(@D)/xport.o
             ar rcsD $@ $(@D)/xport.o
             rm $(@D)/xport.o""",
)

xp_tree(
    name = "lib",
    files = [(SONAME, ":libxport.so")] + PLUGIN_FILES,
)

# bazel-bin/stage: the tree that tools/run and tools/lab run from.
xp_tree(
    name = "stage",
    files = [("bin/xport", "//tools/xport")] + [("lib/" + path, label) for path, label in PLUGIN_FILES],
)

# What tools/install unpacks. The man pages' writer is in `srcs` so that it is not built twice.
genrule(
    name = "dist",
    srcs = [
        ":lib",
        ":libxport.a",
        "//core:xport.h",
        "//docs/man:templates",
        "//tools/bazel:dist_inputs",
        "//tools/manual",
        "//tools/xport",
        "//tools/xport:completion.bash",
    ],
    outs = ["xport.tar"],
    cmd = "bash tools/bazel/dist.sh $(RULEDIR) $@ $(locations :lib)",
)
