"""Stands in for the repositories that Bazel would download, so that it builds with no network."""

def _forwarding(*rules):
    return "".join(["def {0}(**kwargs): native.{0}(**kwargs)\n".format(rule) for rule in rules])

def _ignoring(*rules):
    return "".join(["def {}(**kwargs): pass\n".format(rule) for rule in rules])

# Repository: {path: text}.
_REPOSITORIES = {
    "rules_cc": {
        "cc/defs.bzl": _forwarding("cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"),
    },
    "rules_java": {
        "java/defs.bzl": _forwarding("java_binary", "java_import", "java_library", "java_runtime", "java_toolchain"),
    },
    # Every test rule refers to these, though only `bazel coverage` runs them.
    "remote_coverage_tools": {
        "BUILD": "".join([
            'filegroup(name = "{}", visibility = ["//visibility:public"])\n'.format(name)
            for name in ["coverage_report_generator", "lcov_merger"]
        ]),
    },
    # Bazel 7 reads these two, to register its Java and Python toolchains.
    "bazel_skylib": {"bzl_library.bzl": _ignoring("bzl_library")},
    "rules_python": {"python/defs.bzl": _ignoring("py_binary", "py_library", "py_runtime_pair", "py_test")},
}

def _stand_in_files(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path.rpartition("/")[0] + "/BUILD" if "/" in path else "BUILD")
        ctx.file(path, text)

_stand_in = repository_rule(implementation = _stand_in_files, attrs = {"files": attr.string_dict()})

def offline_repositories():
    """For a workspace that holds only C, C++ and shell."""
    for name, files in _REPOSITORIES.items():
        _stand_in(name = name, files = files)
