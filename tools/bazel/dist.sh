# shellcheck shell=bash
# dist.sh BAZEL_BIN OUT.tar LIBRARY_OR_PLUGIN...: packs the installed tree, for //:dist.
# It is a tar file because some names come from xport.h, and Bazel must know its outputs' names.
set -euo pipefail

built=$1 tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
version=$("$built/tools/xport/xport" --version | cut -d ' ' -f 2)
man=$tree/share/man
mkdir -p "$tree"/lib/{pkgconfig,xport} "$man"/man{1,3}

install -D "$built/tools/xport/xport" "$tree/bin/xport"
install -Dm 644 core/xport.h "$tree/include/xport.h"
install -Dm 644 tools/xport/completion.bash "$tree/share/bash-completion/completions/xport"
install -m 644 "$built/libxport.a" "$tree/lib"
sed "s/@VERSION@/$version/" tools/bazel/xport.pc >"$tree/lib/pkgconfig/xport.pc"

for file in "${@:3}"; do
    if [[ $file == */xport/libxport-*.so ]]; then
        install -m 644 "$file" "$tree/lib/xport"
    else
        install -m 644 "$file" "$tree/lib/libxport.so.$version"
        ln -s "libxport.so.$version" "$tree/lib/${file##*/}"
        ln -s "${file##*/}" "$tree/lib/libxport.so"
    fi
done

for section in 1 3; do
    "$built/tools/manual/manual" core/xport.h <"docs/man/xport.$section.in" >"$man/man$section/xport.$section"
done
for function in $(nm -D --defined-only "$tree/lib/libxport.so" | cut -d ' ' -f 3); do
    ln -s xport.3 "$man/man3/$function.3"
done

# No folders: unpacking must not change the modes of those that the prefix has already.
find "$tree" ! -type d -printf '%P\n' | sort |
    tar -cf "$2" -C "$tree" --owner=0 --group=0 --mode=a+rX,go-w --mtime=@0 -T -
