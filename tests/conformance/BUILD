load("//tools/bazel:defs.bzl", "PLUGINS", "xp_binary", "xp_test", "xp_test_library")
load(":native.bzl", "conformance_on")

xp_test_library(
    name = "settings",
    hdrs = ["settings.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//core:api"],
)

xp_test_library(
    name = "fixture",
    srcs = ["fixture.cc"],
    hdrs = ["fixture.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":settings",
        "//core:support",
        "//tests/wrappers",
    ],
)

xp_binary(
    name = "peer",
    testonly = True,
    srcs = ["peer.c"],
    deps = ["//tests/wrappers"],
)

# One program for every backend and machine; fixture.h says how to aim it. Alone, it tests tcp.
xp_test(
    name = "conformance",
    size = "medium",
    srcs = glob(["*_test.cc"]),
    data = [":peer"],
    visibility = ["//tests:__subpackages__"],
    deps = [":fixture"],
)

conformance_on(
    name = "tcp_ipv6",
    address = "[::1]",
    specs = "tcp",
)

[conformance_on(
    name = "ucx_" + tls,
    specs = "ucx:tls=" + tls,
    tags = ["ucx"],
) for tls in [
    "sm",
    "tcp",
] if "ucx" in PLUGINS]
