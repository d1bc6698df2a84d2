load("//tools/bazel:defs.bzl", "xp_library", "xp_plugin")

xp_library(
    name = "options",
    srcs = ["options.c"],
    hdrs = ["options.h"],
    visibility = ["//transports:__pkg__"],
    deps = ["//core:backend"],
)

# The parts that need no device.
xp_library(
    name = "encodings",
    srcs = [
        "barrier.h",
        "record.c",
    ],
    hdrs = [
        "record.h",
        "timers.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//core:backend",
        "@system//:xxhash",
    ],
)

xp_plugin(
    name = "verbs",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "options.c",
            "record.c",
        ],
    ),
    deps = [
        ":encodings",
        "//core:backend",
        "@system//:ibverbs",
        "@system//:rdmacm",
    ],
)
