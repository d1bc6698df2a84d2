load("//tools/bazel:defs.bzl", "xp_library")

# One rank's process.
xp_library(
    name = "agent",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    visibility = ["//bench:users"],
    deps = [
        "//bench/environment",
        "//bench/floors",
        "//bench/patterns",
        "//core:plugin",
    ],
)
