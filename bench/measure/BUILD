load("//tools/bazel:defs.bzl", "xp_library")

# Timing, buffers and placement. Nothing here needs an xp_ctx.
xp_library(
    name = "measure",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//bench:users"],
    deps = [
        "//bench/base",
        "@system//:hwloc",
        "@system//:xxhash",
    ],
)
