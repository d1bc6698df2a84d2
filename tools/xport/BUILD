load("//tools/bazel:defs.bzl", "xp_binary", "xp_library")

xp_library(
    name = "commands",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//:xport",
        "//bench/launch",
        "//tools/report",
    ],
)

xp_binary(
    name = "xport",
    visibility = ["//visibility:public"],
    deps = [":commands"],
)
