load("//tools/bazel:defs.bzl", "xp_binary")

# tools/instructions runs it under callgrind.
xp_binary(
    name = "instructions",
    srcs = [
        "main.c",
        "pair.h",
        "ucp.c",
        "xport.c",
    ],
    deps = [
        "//:static",
        "//core:api",
        "@system//:ibverbs",
        "@system//:rdmacm",
        "@system//:ucx",
    ],
)
