load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "unit",
    srcs = glob(["*_test.cc"]) + ["host_tree.h"],
    deps = [
        "//bench/environment",
        "//bench/measure",
        "//tools/analysis",
        "//tools/peers:rows",
    ],
)
