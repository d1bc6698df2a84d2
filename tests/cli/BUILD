load("//tools/bazel:defs.bzl", "PLUGINS", "PLUGIN_ENV", "xp_binary")

xp_binary(
    name = "rigged",
    testonly = True,
    srcs = ["rigged.c"],
    linkopts = ["-Wl,--wrap=xp_open,--wrap=xp_send,--wrap=xp_recv,--wrap=xp_describe,--wrap=pattern_find,--wrap=runner_init"],
    deps = [
        "//bench/launch",
        "//bench/patterns",
        "//tools/xport:commands",
    ],
)

xp_binary(
    name = "plain_rpc",
    testonly = True,
    srcs = ["plain_rpc.c"],
    deps = ["//:xport"],
)

[sh_test(
    name = script[:-len(".sh")],
    size = "medium",
    srcs = [script],
    data = [
        "common.sh",
        "mishaps.sh",
        "namespaces.sh",
        ":plain_rpc",
        ":rigged",
        "//docs:options.md",
        "//tools/xport",
    ],
    env = dict(
        PLUGIN_ENV,
        XPORT_TEST_SPECS = "tcp ucx:tls=tcp ucx:tls=sm" if "ucx" in PLUGINS else "tcp",
    ),
) for script in glob(["*_test.sh"])]
