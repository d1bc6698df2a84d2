load("//tools/bazel:defs.bzl", "xp_library")

exports_files(["xport.h"])

xp_library(
    name = "api",
    hdrs = ["xport.h"],
    visibility = ["//visibility:public"],
)

# Stateless helpers, which plugins and tools link for themselves.
xp_library(
    name = "support",
    srcs = [
        "address.c",
        "error.c",
        "units.c",
    ],
    hdrs = [
        "address.h",
        "clock.h",
        "error.h",
        "list.h",
        "roce.h",
        "units.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
        "//transports:__subpackages__",
    ],
    deps = [":api"],
)

xp_library(
    name = "plugin",
    srcs = ["plugin.c"],
    hdrs = ["plugin.h"],
    linkopts = ["-ldl"],
    visibility = ["//bench/agent:__pkg__"],
    deps = [":support"],
)

# Shared with the command's flags.
xp_library(
    name = "option_value",
    srcs = ["option_value.c"],
    hdrs = [
        "option_value.h",
        "options.h",
    ],
    visibility = ["//bench/base:__pkg__"],
    deps = [":support"],
)

# All that a backend sees of core.
xp_library(
    name = "backend",
    srcs = ["socket.c"],
    hdrs = [
        "options.h",
        "socket.h",
        "state.h",
        "transport.h",
        "unit.h",
    ],
    visibility = [
        "//tests:__subpackages__",
        "//transports:__subpackages__",
    ],
    deps = [":support"],
)

xp_library(
    name = "core",
    srcs = [
        "backlog.c",
        "census.c",
        "connection.c",
        "context.c",
        "counters.c",
        "deadline.c",
        "handshake.c",
        "internal.h",
        "operation.c",
        "poll.c",
        "receive.c",
        "send.c",
        "spec.c",
    ],
    visibility = ["//:__pkg__"],
    deps = [
        ":backend",
        ":option_value",
        ":plugin",
    ],
)
