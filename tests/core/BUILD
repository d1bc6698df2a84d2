load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "core",
    srcs = glob(["*.cc"]),
    deps = [
        "//:xport",
        "//core:support",
        "//tests/conformance:fixture",
        "//tests/wrappers",
    ],
)
