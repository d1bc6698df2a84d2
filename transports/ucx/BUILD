load("//tools/bazel:defs.bzl", "xp_library", "xp_plugin")

xp_library(
    name = "options",
    srcs = ["options.c"],
    hdrs = ["options.h"],
    visibility = ["//transports:__pkg__"],
    deps = ["//core:backend"],
)

xp_plugin(
    name = "ucx",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["options.c"],
    ),
    # host.c must see the signal handlers before libucs replaces them.
    linkopts = ["-Wl,-z,initfirst"],
    deps = [
        "//core:backend",
        "@system//:ucx",
    ],
)
