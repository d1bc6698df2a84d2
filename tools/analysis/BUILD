load("//tools/bazel:defs.bzl", "xp_library")

# Statistics over result records.
xp_library(
    name = "analysis",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//bench/measure",
    ],
)
