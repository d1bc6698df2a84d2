load("//tools/bazel:defs.bzl", "xp_library")

xp_library(
    name = "options",
    srcs = ["options.c"],
    hdrs = ["options.h"],
    visibility = ["//transports:__pkg__"],
    deps = ["//core:backend"],
)
