load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "unit",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//bench/measure",
        "//tools/analysis",
        "//tools/peers:rows",
    ],
)
