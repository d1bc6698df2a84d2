load("//tools/bazel:defs.bzl", "xp_library")

# Flag tables, size mixes, the control channel, and helpers for JSON, specs and text files.
xp_library(
    name = "base",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//bench:users"],
    deps = [
        "//core:option_value",
        "//core:support",
        "@system//:csv",
        "@system//:jansson",
    ],
)
