load("//tools/bazel:defs.bzl", "xp_library")

# The text output of other benchmarks, as result records.
xp_library(
    name = "import",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = ["//bench/base"],
)
