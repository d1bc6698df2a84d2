load("//tools/bazel:defs.bzl", "PLUGINS", "xp_test")
load(":native.bzl", "conformance_on")

# One program for every backend and machine; fixture.h says how to aim it. Alone, it tests tcp.
xp_test(
    name = "conformance",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//core:support",
        "//tests/wrappers",
    ],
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
