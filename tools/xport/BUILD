load("//tools/bazel:defs.bzl", "xp_binary", "xp_library")

exports_files(["completion.bash"])

xp_library(
    name = "subcommands",
    srcs = glob(
        ["*.c"],
        exclude = ["main.c"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//tools/manual:__pkg__"],
    deps = [
        "//:static",
        "//bench/launch",
        "//tools/report",
        "//tools/report/html",
    ],
)

# The whole program, for tests that link a rigged one.
xp_library(
    name = "commands",
    srcs = ["main.c"],
    visibility = ["//tests:__subpackages__"],
    deps = [":subcommands"],
)

xp_binary(
    name = "xport",
    visibility = ["//visibility:public"],
    deps = [":commands"],
)
