load("@system//:found.bzl", "FOUND")
load("//tools/bazel:defs.bzl", "xp_library")

# The coordinator: starts agents, runs rounds and writes raw records.
xp_library(
    name = "launch",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//bench:users"],
    deps = [
        "//bench/agent",
    ] + (["@system//:pmix"] if "pmix" in FOUND else []),
)
