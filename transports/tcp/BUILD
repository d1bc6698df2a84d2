load("//tools/bazel:defs.bzl", "xp_library")

xp_library(
    name = "tcp",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//transports:__pkg__"],
    deps = ["//core:backend"],
)
