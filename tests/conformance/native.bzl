"""Runs the one conformance program with other settings."""

load("//tools/bazel:defs.bzl", "PLUGIN_ENV")

def conformance_on(name, specs, address = "127.0.0.1", **kwargs):
    native.sh_test(
        name = name,
        size = "medium",
        srcs = [":conformance"],
        data = [":conformance"],
        env = dict(
            PLUGIN_ENV,
            UCX_NET_DEVICES = "lo",
            XPORT_TEST_ADDRESS = address,
            XPORT_TEST_SPECS = specs,
        ),
        **kwargs
    )
