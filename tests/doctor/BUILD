load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "doctor",
    srcs = [
        "checks_test.cc",
        "tree.h",
    ],
    deps = [
        "//bench/environment",
        "//tools/analysis",
    ],
)
