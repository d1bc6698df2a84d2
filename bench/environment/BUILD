load("//tools/bazel:defs.bzl", "xp_library")

# What a host is made of, and how it is set.
xp_library(
    name = "environment",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-ldl"],
    visibility = ["//bench:users"],
    deps = ["//bench/base"],
)
