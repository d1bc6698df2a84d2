load("//tools/bazel:defs.bzl", "xp_library", "xp_shared")

package(default_visibility = ["//tests:__subpackages__"])

xp_library(
    name = "strict",
    testonly = True,
    srcs = glob(["*.c"]) + ["layer.h"],
    hdrs = ["strict.h"],
    linkopts = [
        "-ldl",
        "-pthread",
        "-rdynamic",
    ],
    deps = [
        "//core:support",
        "@system//:ibverbs",
        "@system//:rdmacm",
    ],
)

xp_shared(
    name = "libstrict.so",
    testonly = True,
    deps = [":strict"],
)
