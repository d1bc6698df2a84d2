# shellcheck shell=bash
# For the tests that use xport from outside the checkout.
# shellcheck source=tests/script.sh
source "$(dirname "${BASH_SOURCE[0]}")/../script.sh"

export UCX_NET_DEVICES=lo
unset XPORT XPORT_PLUGIN_DIR

# measures XPORT SPEC
measures() {
    "$1" run pingpong -t "$2" --sizes 8 --rounds 1 --time 10ms >/dev/null
}

# echoes PROGRAM SPEC: a build of docs/examples/echo.c answers itself.
echoes() {
    local address answer server
    { server=$! && read -rt 20 address; } < <(XPORT=$2 exec timeout 30 "$1" serve 127.0.0.1:0) ||
        fail "$1 does not listen on $2"
    answer=$(XPORT=$2 timeout 20 "$1" "$address" hello) || true
    kill "$server"
    expect "the answer of $1 on $2" "$answer" hello
}

# finds_plugins PROGRAM: the same program. Without a device, verbs gets only as far as loading.
finds_plugins() {
    echoes "$1" ucx:tls=tcp
    [[ $(XPORT=verbs LD_DEBUG=files "$1" '' hello 2>&1) == *'calling init: '*/libxport-verbs.so* ]] ||
        fail "$1 does not load the verbs plugin"
}

# conda_bazel VERSION: puts conda-forge's Bazel first on PATH.
conda_bazel() {
    from_conda_forge bazel "$1" || return
    export PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix JAVA_HOME=$prefix/lib/jvm
}
