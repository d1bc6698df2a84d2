exports_files(["exports.lds"])

filegroup(
    name = "dist_inputs",
    srcs = [
        "dist.sh",
        "xport.pc",
    ],
    visibility = ["//:__pkg__"],
)
