# shellcheck shell=bash
# Sourced by the scripts in tools/: installs missing packages and runs Bazel. Writes only to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/xport stage=$root/bazel-bin/stage

# What the build looks for: a command, a pkg-config module or a header. Then Debian's package,
# Fedora's and RHEL's, and what is left out if the build can do without it.
build_needs='gcc         gcc                gcc
             g++         g++                gcc-c++
             pkg-config  pkgconf            pkgconf-pkg-config
             jansson     libjansson-dev     jansson-devel
             hwloc       libhwloc-dev       hwloc-devel
             libxxhash   libxxhash-dev      xxhash-devel
             csv.h       libcsv-dev         libcsv-devel
             libibverbs  libibverbs-dev     rdma-core-devel  the verbs backend
             librdmacm   librdmacm-dev      rdma-core-devel  the verbs backend
             ucx         libucx-dev         ucx-devel        the ucx backend
             pmix        libpmix-dev        pmix-devel       support for mpirun'

# Debian 12's names.
declare -A packages=(
    [build]="ibverbs-providers $(while read -r _ name _; do echo "$name"; done <<<"$build_needs")"
    [lab]="qemu-system-x86 cpio kmod xz-utils zstd iproute2 ibverbs-providers"
    [peers]="libzmq3-dev ucx-utils iperf3 perftest jq iproute2"
    [deb]="dpkg-dev"
    [count]="valgrind"
    [ssh]="openssh-server openssh-client"
    [fuzz]="clang libclang-rt-14-dev"
    [gtest]="libgtest-dev libgmock-dev"
    [test]="clang-format clang-tidy shellcheck jq iproute2 procps openmpi-bin
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross valgrind libzmq3-dev nftables git
            man-db chromium"
)
command -v bazel >/dev/null || packages[build]+=" bazel-bootstrap default-jdk-headless"

say() {
    echo "${0##*/}: $*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_present() {
    case $1 in
    *.h) gcc -E -include "$1" -x c /dev/null ;;
    ucx) [[ ${XPORT_UCX_PREFIX-} ]] || pkg-config --exists ucx ;;
    *) command -v "$1" || pkg-config --exists "$1" ;;
    esac >/dev/null 2>&1
}

# Names what the build lacks, and fails if it cannot do without.
check_build_needs() {
    local wanted debian fedora loss status=0
    while read -r wanted debian fedora loss; do
        is_present "$wanted" && continue
        say "$wanted is missing${loss:+, so $loss is left out} (Debian: $debian; Fedora, RHEL: $fedora)"
        [[ $loss ]] || status=2
    done <<<"$build_needs"
    if ! is_present bazel; then
        say "bazel is missing (Debian: bazel-bootstrap; elsewhere: Bazelisk, or conda-forge's bazel=7)"
        status=2
    fi
    return $status
}

apt_install() {
    local name installed missing=()
    installed=$(dpkg-query -Wf '${db:Status-Status}:${Package} ' "$@" 2>/dev/null || true)
    for name; do
        [[ " $installed" == *" installed:$name "* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    as_root apt-get -qq update >&2 || true # one broken source need not stop the install
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 install \
        --no-install-recommends "${missing[@]}" </dev/null >&2 && return
    say "could not install them. If the next step fails, ask for: apt-get install ${missing[*]}"
    return 1
}

# need_packages GROUP...: where it cannot install, it lists what is wanted and lets the caller try,
# since a cluster often has the same software under other names.
need_packages() {
    local group wanted=()
    for group; do
        if [[ $group != build ]] || is_present apt-get; then
            read -rd '' -a wanted <<<"${wanted[*]} ${packages[$group]}" || true
        fi
    done
    if is_present apt-get; then
        apt_install "${wanted[@]}" && return
    elif ((${#wanted[@]})); then
        say "there is no apt here. If the next step fails, install the equivalents of: ${wanted[*]}"
    fi
    [[ " $* " != *" build "* ]] || check_build_needs
}

# Bzlmod would need the network. Bazel 4 does not know this flag, so .bazelrc cannot hold it.
bazel_flags() {
    [[ $(bazel --version) != 'bazel 7.'* ]] || echo --noenable_bzlmod
}

# run_bazel build|test ARGS...: the cache is named again because Bazel's ~ ignores $HOME.
run_bazel() (
    cd "$root" || exit
    flags=$(bazel_flags)
    XPORT_SYSTEM_STAMP=$(pkg-config --list-all 2>/dev/null | sort | cksum) exec bazel "$1" \
        ${flags:+"$flags"} --disk_cache="$cache/bazel" --ui_event_filters=-info \
        --show_progress_rate_limit=2 "${@:2}"
)

# build_stage [TARGET...]: makes $stage, and those. Bazel's words are shown only if it fails.
# shellcheck disable=SC2120
build_stage() {
    local log
    [[ -d $stage ]] || say "building"
    log=$(run_bazel build --noshow_progress --show_result=0 //:stage "$@" 2>&1) || {
        echo "$log" >&2
        return 1
    }
}

# from_conda_forge NAME VERSION: sets $prefix. Returns 77 if there is no micromamba to fetch it with.
from_conda_forge() {
    prefix=$cache/$1-$2
    [[ ! -e $prefix/.whole ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "skipped: micromamba is needed to fetch $1 $2 from conda-forge"
        return 77
    fi
    mkdir -p "$cache"
    (
        flock -w 900 9 || exit
        [[ ! -e $prefix/.whole ]] || exit 0
        rm -rf "$prefix"
        timeout 600 micromamba create -qy -p "$prefix" --override-channels -c conda-forge "$1=$2" &&
            touch "$prefix/.whole"
    ) 9>"$prefix.lock"
}
