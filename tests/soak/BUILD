load("//tools/bazel:defs.bzl", "PLUGINS", "PLUGIN_ENV", "xp_binary")

xp_binary(
    name = "soak",
    testonly = True,
    srcs = [
        "main.c",
        "talk.c",
        "talk.h",
    ],
    deps = [
        "//core:api",
        "//core:support",
        "//tests/wrappers",
        "@system//:xxhash",
    ],
)

[sh_test(
    name = "brief_" + spec.replace(":tls=", "_"),
    size = "medium",
    srcs = [":soak"],
    args = [
        spec,
        "127.0.0.1",
        "2",
    ],
    data = [":soak"],
    env = dict(
        PLUGIN_ENV,
        UCX_NET_DEVICES = "lo",
    ),
) for spec in ["tcp"] + ([
    "ucx:tls=tcp",
    "ucx:tls=sm",
] if "ucx" in PLUGINS else [])]
