load("//tools/bazel:defs.bzl", "xp_library")

# Results as one page of charts.
xp_library(
    name = "html",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tools:__subpackages__"],
    deps = ["//tools/report"],
)
