load("//tools/bazel:defs.bzl", "xp_binary", "xp_library")

# What tools/benchmark runs: xport beside other programs.
xp_library(
    name = "rows",
    srcs = [
        "judge.c",
        "rows.c",
        "side.c",
    ],
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = ["//tools/analysis"],
)

xp_binary(
    name = "peers",
    srcs = ["main.c"],
    deps = [
        ":rows",
        "//tools/report",
    ],
)

xp_binary(
    name = "zeromq",
    srcs = ["zeromq.c"],
    deps = [
        "//bench/base",
        "@system//:zmq",
    ],
)
