# shellcheck shell=bash
# Sourced by the tests that Bazel cannot run, because they run Bazel or the lab themselves.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/scripts/setup.sh"

cd "$root"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    say "FAILED: $*"
    exit 1
}

# expect WHAT ACTUAL WANTED
expect() {
    [[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

build() {
    run_bazel build --noshow_progress --show_result=0 "$@"
}

# alongside COMMAND...: runs it in the background. collect shows what each printed, and fails if one did.
running=()
alongside() {
    "$@" >"$scratch/alongside${#running[@]}" 2>&1 &
    running+=($!)
}

collect() {
    local index status=0
    for index in "${!running[@]}"; do
        wait "${running[index]}" || status=1
        cat "$scratch/alongside$index"
    done
    running=()
    return $status
}

conformance=bazel-bin/tests/conformance/conformance

# conformance_in_lab KERNEL FILTER SPEC...
conformance_in_lab() {
    local log=$scratch/log$BASHPID
    echo "kernel $1: ${*:3} ($2)"
    tools/lab --no-build --kernel "$1" env XPORT_PLUGIN_DIR="$stage/lib/xport" \
        ASAN_OPTIONS=intercept_tls_get_addr=0 XPORT_TEST_SPECS="${*:3}" "$conformance" \
        --gtest_brief=1 --gtest_filter="$2" | tee "$log"
    grep -q 'PASSED  ] [1-9]' "$log" || fail "no test ran"
}

# Filters. Each behaviour once, in a mode that proves wake-ups, and the data path in every mode;
# `quick` leaves out the heavy transfers and the slow faults.
once='*_arm:*/Messages.Random*:*/Waiting.Each*:*/Model.*'
# shellcheck disable=SC2034
quick="$once-*/Heavy.*:*/Faults.*"
