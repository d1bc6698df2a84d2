load("//tools/bazel:defs.bzl", "PLUGINS", "xp_library", "xp_shared", "xp_tree")

package(default_visibility = ["//visibility:public"])

# The library to depend on.
xp_library(
    name = "xport",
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
        "-Wl,-soname,libxport.so.0",
        "-Wl,--version-script=$(location //tools/bazel:exports.lds)",
    ],
    deps = [
        ":xport",
        "//tools/bazel:exports.lds",
    ],
)

genrule(
    name = "pkgconfig",
    srcs = [
        "//core:xport.h",
        "//tools/bazel:xport.pc",
    ],
    outs = ["xport.pc"],
    cmd = """version=$$(sed -n 's/^#define XP_VERSION "\\(.*\\)"/\\1/p' $(location //core:xport.h))
             sed "s/@VERSION@/$$version/" $(location //tools/bazel:xport.pc) >$@""",
)

# bazel-bin/stage: the tree that tools/run and tools/lab run from, and tools/install copies.
xp_tree(
    name = "stage",
    files = dict({
        "bin/xport": "//tools/xport",
        "include/xport.h": "//core:xport.h",
        "lib/libxport.so.0": ":libxport.so",
        "lib/pkgconfig/xport.pc": ":xport.pc",
    }.items() + [
        ("lib/xport/libxport-{}.so".format(name), label)
        for name, label in PLUGINS.items()
    ]),
    links = {"lib/libxport.so": "libxport.so.0"},
)
