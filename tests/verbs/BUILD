load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "record",
    srcs = ["record_test.cc"],
    deps = ["//transports/verbs:encodings"],
)

# These need Soft-RoCE: tests/lab/verbs_test runs them.
xp_test(
    name = "steady",
    srcs = ["steady_test.cc"],
    tags = ["manual"],
    deps = ["//:static"],
)

xp_test(
    name = "mechanisms",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "record_test.cc",
            "steady_test.cc",
        ],
    ),
    tags = ["manual"],
    deps = [
        "//tests/conformance:fixture",
        "//tests/strict",
    ],
)
