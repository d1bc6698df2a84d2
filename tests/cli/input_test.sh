#!/bin/bash
# Every flag that --help lists, and every key that `xport options` lists, refuses nonsense.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
nonsense=(-1 99999999999999999999 '')
checked=0

# refuses MESSAGE ARGUMENT...: with as few processes as can be, since there are hundreds.
refuses() {
    exits 2 "$xport" "${@:2}"
    [[ $(<"$err") =~ $1 ]] || fail "'${*:2}' does not say '$1'"
    checked=$((checked + 1))
}

exits 0 "$xport" --help
mapfile -t commands < <(sed -nE 's/^  ([a-z]+)  .*/\1/p' "$out")
declare -A seen
for command in "${commands[@]}"; do
    refuses "no flag 'nonesuch'" "$command" --nonesuch
    exits 0 "$xport" "$command" --help
    mapfile -t lines < <(sed -nE 's/^  (-., )?(--.*)/\2/p' "$out")
    for line in "${lines[@]}"; do
        flag=${line%% *} kind=${line#* }
        kind=${kind%% *}
        refuses "$flag takes ." "$command" "$flag="
        # Commands share their tables of flags.
        [[ ! ${seen[$flag $kind]-} ]] || continue
        seen[$flag $kind]=1
        case $flag=$kind in
        *=N | *=SIZE | --sizes=*) good=4KiB ;;
        *=TIME) good=1S ;;
        *=N%) good=10% ;;
        *=*'|'*) good=${kind%%|*} good=${good^^} ;;
        *=) good=True ;;
        --transport=* | *=*=*) continue ;;
        *) good='' ;; # any text
        esac
        refuses "$flag is given twice" "$command" "$flag=${good:-a}" "$flag=${good:-a}"
        [[ $good ]] || continue
        for bad in -1 99999999999999999999; do
            refuses "$flag (takes|is a) .*not '$bad'" "$command" "$flag=$bad"
        done
    done
done
((checked > 250)) || fail "only $checked refusals of flags"

checked=0
exits 0 "$xport" options
mapfile -t lines <"$out"
backend=tcp
for line in "${lines[@]}"; do
    [[ ! $line =~ ^[a-z]+$ ]] || backend=$line
    [[ $line =~ ^\ \ ([a-z_]+)=([^ ]+)\ \ \((.*)\)$ ]] || continue
    key=${BASH_REMATCH[1]} usual=${BASH_REMATCH[2]} form=${BASH_REMATCH[3]}
    for bad in "${nonsense[@]}"; do
        refuses "$key.*$form" run stream -t "$backend:$key=$bad"
    done
    refuses "$key.*twice" run stream -t "$backend:$key=$usual,$key=$usual"
done
((checked >= 28)) || fail "only $checked refusals of keys"

exits 0 "$xport" run stream -t tcp:credits=4K,congestion=RENO --sizes 4KiB --window 1k --verify=on \
    --touch=0 --warmup AUTO --rounds 1 --time 5ms --wait Sleep --json=true
every '.size == 4096 and .params.window == 1024 and .params.verify and (.params.touch | not)'

# Past a limit, in 256 MiB. A sanitizer reserves more address space than that.
ldd "$xport" | grep -q 'san\.so' || grep -q __asan_init "$xport" || ulimit -v 262144
refuses 'from 2 to 4096' run incast --ranks 4097
refuses 'GiB of memory.*--ranks' run incast --ranks 4096 --sizes 2G
values=$(seq -s, 1 60)
refuses '16384' run stream --sweep "window=$values" --sweep "batch=$values" --sweep "peers=$values"
truncate -s 513M "$TEST_TMPDIR/large"
refuses '512 MiB' regress "$TEST_TMPDIR/large" "$TEST_TMPDIR/large"
refuses '64 MiB' advise --mix-file "$TEST_TMPDIR/large"
