workspace(name = "xport")

load("//tools/bazel:offline.bzl", "offline_repositories")
load("//tools/bazel:system.bzl", "system_libraries")

offline_repositories()

system_libraries(name = "system")
