load("//tools/bazel:defs.bzl", "xp_binary")

xp_binary(
    name = "manual",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//:__pkg__"],
    deps = ["//tools/xport:subcommands"],
)
