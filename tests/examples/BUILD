load("//tools/bazel:defs.bzl", "PLUGINS")

# tests/lab/patterns_test runs the same script on RDMA.
[sh_test(
    name = name,
    size = "medium",
    srcs = ["examples_test.sh"],
    args = [
        "docs/examples",
        "127.0.0.1",
        wire,
        "12",
    ],
    data = [
        "//docs/examples:client",
        "//docs/examples:echo",
        "//docs/examples:server",
        "//tests/cli:common.sh",
    ],
    env = dict(
        UCX_NET_DEVICES = "lo",
        XPORT_TEST_SPECS = spec,
    ),
) for name, spec, wire in [
    ("tcp", "tcp", "tcp"),
    ("ucx_tcp", "ucx:tls=tcp", "tcp"),
    ("ucx_sm", "ucx:tls=sm", "shm"),
] if name == "tcp" or "ucx" in PLUGINS]
