load("//tools/bazel:defs.bzl", "xp_library")

# The traffic. It sees the public header, and no backend.
xp_library(
    name = "patterns",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//bench:users"],
    deps = [
        "//bench/measure",
        "//core:api",
    ],
)
