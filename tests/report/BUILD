load("//tools/bazel:defs.bzl", "PLUGIN_ENV")

[sh_test(
    name = script[:-len(".sh")],
    size = "medium",
    srcs = [script],
    data = [
        "inspect.html",
        "samples.sh",
        "//tests/cli:common.sh",
        "//tools/xport",
    ] + glob(["format1/*"]),
    env = dict(
        PLUGIN_ENV,
        XPORT_TEST_SPECS = "tcp",
    ),
) for script in glob(["*_test.sh"])]
