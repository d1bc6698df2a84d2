load("//tools/bazel:defs.bzl", "xp_library")

xp_library(
    name = "wrappers",
    testonly = True,
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//:static",
        "//core:api",
        "//core:backend",
        "@system//:xxhash",
    ],
)
