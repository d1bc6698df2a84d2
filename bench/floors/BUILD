load("//tools/bazel:defs.bzl", "xp_library", "xp_plugin")

xp_library(
    name = "control",
    srcs = ["control.c"],
    hdrs = ["floor.h"],
    deps = ["//core:support"],
)

xp_library(
    name = "floors",
    srcs = [
        "passes.c",
        "shm.c",
        "shm_file.c",
        "shm_file.h",
        "socket.c",
        "tcp.c",
    ],
    hdrs = [
        "passes.h",
        "socket.h",
    ],
    visibility = ["//bench/agent:__pkg__"],
    deps = [
        ":control",
        "//bench/measure",
    ],
)

xp_plugin(
    name = "floor-verbs",
    srcs = ["verbs.c"],
    deps = [
        ":control",
        "@system//:ibverbs",
        "@system//:rdmacm",
    ],
)
