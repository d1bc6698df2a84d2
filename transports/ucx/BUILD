load("//tools/bazel:defs.bzl", "xp_library")

xp_library(
    name = "options",
    srcs = ["options.c"],
    visibility = ["//transports:__pkg__"],
    deps = ["//core:backend"],
)
