exports_files([
    "exports.lds",
    "xport.pc",
])
