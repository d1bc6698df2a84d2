load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "core",
    srcs = glob(["*.cc"]),
    deps = [
        "//:static",
        "//core:support",
        "//tests/conformance:fixture",
        "//tests/conformance:settings",
        "//tests/wrappers",
    ],
)
