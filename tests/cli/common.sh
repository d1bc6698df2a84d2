# shellcheck shell=bash
# Sourced by the tests of the command, which Bazel starts among their runfiles.
set -euo pipefail

# shellcheck disable=SC2034
xport=$PWD/tools/xport/xport rigged=$PWD/tests/cli/rigged
out=$TEST_TMPDIR/stdout err=$TEST_TMPDIR/stderr
# Spinning ranks crawl on cores that other tests use.
# shellcheck disable=SC2034
quick=(--rounds 1 --time 5ms --wait sleep)
rows=()
for spec in $XPORT_TEST_SPECS; do rows+=(-t "$spec"); done

fail() {
    echo "FAILED: $*"
    head -c 3000 "$out" "$err"
    exit 1
}

# exits STATUS COMMAND...: its output is then in $out and $err.
exits() {
    local status=0
    timeout 120 "${@:2}" >"$out" 2>"$err" || status=$?
    [[ $status == "$1" ]] || fail "'${*:2}' exited with $status, not $1"
    [[ $1 == 2 ]] || ! grep -wE 'inf|nan' "$out" || fail "'${*:2}' printed what is no number"
}

says() {
    grep -qE -- "$1" "${2:-$err}" || fail "nothing matches '$1'"
}

says_once() {
    says "$1"
    [[ $(wc -l <"$err") == 1 ]] || fail "more than one line of errors"
}

# holds FILTER [FILE]
holds() {
    [[ $(jq "$1" "${2:-$out}") == true ]] || fail "not true: $1"
}

# every FILTER: holds for each result, and there are some.
every() {
    holds ".results | length > 0 and all($1)"
}

eventually() {
    for _ in {1..600}; do
        ! "$@" || return 0
        sleep 0.05
    done
    fail "never true: $*"
}

# has_worked PID: it has used more processor time than starting takes.
has_worked() {
    (($(cut -d' ' -f14,15 "/proc/$1/stat" | tr ' ' +) > 25))
}
