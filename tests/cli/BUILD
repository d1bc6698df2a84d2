load("//tools/bazel:defs.bzl", "PLUGINS", "PLUGIN_ENV", "xp_binary")

exports_files(["common.sh"])

xp_binary(
    name = "rigged",
    testonly = True,
    srcs = ["rigged.c"],
    linkopts = ["-Wl,--wrap=" + function for function in [
        "pattern_find",
        "runner_init",
        "xp_close",
        "xp_connect",
        "xp_describe",
        "xp_open",
        "xp_poll",
        "xp_recv",
        "xp_send",
    ]],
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
    deps = ["//:static"],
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

exports_files(["common.sh"])
