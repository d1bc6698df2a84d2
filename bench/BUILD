package_group(
    name = "users",
    packages = [
        "//bench/...",
        "//tests/...",
        "//tools/...",
    ],
)
