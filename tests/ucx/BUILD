load("//tools/bazel:defs.bzl", "xp_test")

# The tests do not link UCX; naming it has Bazel skip them where it is missing.
[xp_test(
    name = name,
    srcs = [
        "fixture.h",
        name + ".cc",
    ],
    data = ["//transports/ucx:libxport-ucx.so"],
    tags = ["ucx"],
    deps = ["//tests/wrappers"],
) for name in [
    "peers_test",
    "process_test",
    "settings_test",
    "shared_memory_test",
]]
