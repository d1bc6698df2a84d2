#!/bin/bash
# What goes wrong is reported once, with its place, and loses nothing that was finished.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
saved=$TEST_TMPDIR/saved.json

faulty() {
    exits 3 env XPORT_FAULT="$1" "$rigged" run pingpong --warmup 0 --json "${quick[@]}" "${@:2}"
}

measuring() {
    read -ra agents < <(cat "/proc/$run/task/$run/children" && echo)
    [[ ${#agents[@]} == 2 ]] && has_worked "${agents[1]}"
}

gone() {
    ! grep -qs '^State:.[^Z]' "/proc/${agents[0]}/status" "/proc/${agents[1]}/status"
}

# Leaves the coordinator in $run.
start() {
    "$xport" run stream --sizes 64k --wait sleep "$@" >"$out" 2>"$err" &
    run=$!
}

ends() {
    local status=0
    wait "$run" || status=$?
    [[ $status == "$1" ]] || fail "exited with $status, not $1"
}

faulty corrupt --verify --sizes 100000,8
says_once 'rank 1 on .*phase measure .*message 3 from rank 0 differs at offset 77777'
every '.size == 8'
faulty lose --sizes 100000 --timeout 2s
says_once 'no progress for 1500ms'
faulty wire --sizes 8,16
says_once 'asks for tcp, but the traffic went over shm'
faulty continued --sizes 8
says_once 'phase measure .*stopped and continued during each of 5 tries'
holds '.results == []'
exits 0 env XPORT_FAULT=continued-once "$rigged" run pingpong --sizes 100000 --json "${quick[@]}"
every '.rounds | length == 1'

# struck SIGNAL PHASE CAUSE SPEC
struck() {
    local out=$out$1$2 err=$err$1$2
    faulty "$1-$2" -t "$4" --sizes 8 --timeout 2s
    says_once "rank 1 on .*phase $2: .*$3"
    holds '.complete | not'
}

for spec in $XPORT_TEST_SPECS; do
    cases=()
    for phase in connect close; do
        struck KILL "$phase" 'signal 9' "$spec"
        struck STOP "$phase" stopped "$spec" &
        cases+=($!)
    done
    for each in "${cases[@]}"; do wait "$each"; done
done

# The accepting rank runs out of descriptors, and those that dial do not.
for spec in $XPORT_TEST_SPECS; do
    exits 3 prlimit --nofile=64 "$xport" run incast -t "$spec" --ranks 5 --peers 16 "${quick[@]}"
    says 'rank . on .*phase connect: .*ulimit -n'
done

if ! compgen -G '/sys/class/infiniband/*' >/dev/null; then
    for spec in verbs ucx:tls=rc; do
        exits 3 "$xport" run pingpong -t "$spec" --json
        says_once "$spec: rank . on .*phase open: .*(RDMA|plugin)"
        holds '.results == []'
    done
fi

# A round longer than --timeout is no stall, even if its reader is slow.
readers=()
for spec in $XPORT_TEST_SPECS; do
    out=$out$spec err=$err$spec exits 0 env XPORT_FAULT=slow-reader "$rigged" run stream -t "$spec" \
        --sizes 64k --window 2 --wait sleep --rounds 1 --warmup 0 --time 3s --timeout 2s &
    readers+=($!)
done
for reader in "${readers[@]}"; do wait "$reader"; done

echo earlier >"$saved"
for spec in $XPORT_TEST_SPECS; do
    start -t "$spec" --time 100s -o "$saved"
    eventually measuring
    ss -Hltnp | grep -E "pid=(${agents[0]}|${agents[1]})," >"$TEST_TMPDIR/listeners"
    ! grep -v ' 127.0.0.1:' "$TEST_TMPDIR/listeners" || fail "$spec listens beyond loopback"
    kill -KILL "${agents[1]}"
    ends 3
    says_once 'rank 1 on .*phase measure .*signal 9'
    eventually gone
    says '^earlier$' "$saved"

    start -t "$spec" --time 100s --timeout 2s
    eventually measuring
    kill -STOP "${agents[1]}"
    ends 3
    says_once 'rank 1 on .*phase measure .*stopped'
    eventually gone
done

start --time 100s
eventually measuring
kill -KILL "$run"
ends 137
eventually gone

start --time 20ms --rounds 10000 -o "$saved"
eventually grep -q '"results"' "$saved"
kill -INT "$run"
ends 130
holds '(.complete | not) and (.results[0].rounds | length) > 0' "$saved"
says Incomplete "$out"

exits 3 "$xport" run stream --sizes 8 "${quick[@]}" -o /dev/full
says_once 'No space left'
echo earlier >"$saved"
exits 3 prlimit --fsize=1000 "$xport" run stream --sizes 8 "${quick[@]}" -o "$saved"
says_once 'File too large'
[[ $(cat "$saved"*) == earlier ]] || fail "the earlier file is spoiled, or a draft is left"
