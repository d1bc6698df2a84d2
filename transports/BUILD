load("//tools/bazel:defs.bzl", "xp_library")

# What is linked into the library: tcp, and the option tables of the plugins.
xp_library(
    name = "transports",
    srcs = ["registry.c"],
    visibility = ["//:__pkg__"],
    deps = [
        "//core:backend",
        "//transports/tcp",
        "//transports/ucx:options",
        "//transports/verbs:options",
    ],
)
