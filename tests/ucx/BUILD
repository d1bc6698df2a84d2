load("//tools/bazel:defs.bzl", "PLUGIN_ENV", "xp_test")

# The tests do not link UCX; naming it has Bazel skip them where it is missing.
[xp_test(
    name = name,
    srcs = [
        "fixture.h",
        name + ".cc",
    ],
    data = ["//transports/ucx:libxport-ucx.so"],
    tags = ["ucx"],
    deps = [
        "//tests/conformance:settings",
        "//tests/wrappers",
    ],
) for name in [
    "peers_test",
    "process_test",
    "settings_test",
    "shared_memory_test",
]]

sh_test(
    name = "bridge_test",
    srcs = ["bridge_test.sh"],
    data = [
        "//tests/conformance",
        "//transports/ucx:libxport-ucx.so",
    ],
    env = PLUGIN_ENV,
    tags = ["ucx"],
)
