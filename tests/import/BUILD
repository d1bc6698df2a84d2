load("//tools/bazel:defs.bzl", "xp_test")

xp_test(
    name = "import",
    srcs = ["import_test.cc"],
    deps = ["//tools/import"],
)
