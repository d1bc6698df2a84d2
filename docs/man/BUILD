filegroup(
    name = "templates",
    srcs = glob(["*.in"]),
    visibility = ["//:__pkg__"],
)
