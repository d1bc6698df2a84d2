#!/bin/bash
# examples_test.sh FOLDER HOST WIRE CLIENTS: the programs of docs/examples, built into FOLDER, on the
# one spec in $XPORT_TEST_SPECS.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
examples=$1 host=$2 wire=$3 clients=$4
log=$TEST_TMPDIR/server
export XPORT=$XPORT_TEST_SPECS
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true' EXIT

# start_server COMMAND...: sets $server and $address.
start_server() {
    : >"$log"
    "$@" >>"$log" 2>&1 &
    server=$!
    eventually grep -q "^$host:" "$log"
    address=$(grep -m 1 "^$host:" "$log")
}

# Sets $stalled to a client that is stopped with requests under way.
stall_a_client() {
    : >"$out"
    "$examples/client" "$address" 2000000000 20000 >>"$out" &
    stalled=$!
    eventually grep -q connected "$out"
    kill -STOP $stalled
}

stop_server() {
    kill -TERM "$server"
    wait "$server" || fail "the server exited with $?: $(<"$log")"
}

start_server "$examples/echo" serve "$host:0"
for text in hello "$(seq 9000)"; do
    exits 0 "$examples/echo" "$address" "$text"
    [[ $(<"$out") == "$text" ]] || fail "${#text} bytes came back changed"
done
kill "$server"
wait "$server" || true

# A stopped client holds up nobody, and neither does its death.
start_server "$examples/server" "$host:0" 3600
stall_a_client
asking=()
for ((n = 0; n < clients; n++)); do
    timeout 120 "$examples/client" "$address" 50 $((n % 2 ? 5000 : 200000)) >"$out.$n" 2>&1 &
    asking+=($!)
done
for n in "${!asking[@]}"; do
    wait "${asking[n]}" || fail "client $n: $(<"$out.$n")"
    says "^connected over $wire " "$out.$n"
    says '^50 right replies' "$out.$n"
done
kill -KILL $stalled
eventually grep -q 'lost a client' "$log"
stop_server
says '^[0-9]{3,} replies, [1-9][0-9]* pauses' "$log"

# The rest is the programs' own limits. Under emulation each further process takes seconds.
[[ $wire != rdma ]] || exit 0

start_server "$examples/echo" serve "$host:0"
exits 1 "$examples/client" "$address" 1 2000000
says 'Message too long' "$log"
kill "$server"
wait "$server" || true
exits 1 "$examples/echo" "$address" hello
says "$address"

start_server "$examples/server" "$host:0" 3600
exits 1 "$examples/client" "$address" 1 2000000
says 'no room for its request' "$log"
stall_a_client
stop_server
kill -CONT $stalled
! wait $stalled || fail "a client did not notice that the server had gone"

start_server "$examples/server" "$host:0" 1
stall_a_client
eventually grep -q 'it is idle' "$log"
stop_server
