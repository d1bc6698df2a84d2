load("//tools/bazel:defs.bzl", "xp_library")

# Flag tables, the control channel and JSON helpers.
xp_library(
    name = "base",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//core:option_value",
        "//core:support",
        "@system//:csv",
        "@system//:jansson",
    ],
)
