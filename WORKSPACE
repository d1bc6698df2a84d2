workspace(name = "xport")

# Bazel would download these three. The local stand-ins let it build with no network.
local_repository(
    name = "rules_cc",
    path = "tools/bazel/offline/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "tools/bazel/offline/rules_java",
)

local_repository(
    name = "remote_coverage_tools",
    path = "tools/bazel/offline/coverage",
)

load("//tools/bazel:system.bzl", "system_libraries")

system_libraries(name = "system")
