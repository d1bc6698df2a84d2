load("//tools/bazel:defs.bzl", "xp_binary")

[xp_binary(
    name = source[:-len(".c")],
    srcs = [source],
    visibility = ["//tests/examples:__pkg__"],
    deps = ["//:xport"],
) for source in glob(["*.c"])]
