load("//tools/bazel:defs.bzl", "xp_library")

# Result records as text and files.
xp_library(
    name = "report",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//tools/analysis",
        "//tools/import",
        "@system//:csv",
    ],
)
