#!/bin/bash
# No row may report more than a shaped link can carry, however large the buffers on the way are.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

[[ ${1-} == inside ]] || exec unshare --map-root-user --net "$0" inside
PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
tc qdisc add dev lo root tbf rate 1gbit burst 128k latency 50ms

tcp_rows=()
for spec in $XPORT_TEST_SPECS; do [[ $spec != *tcp ]] || tcp_rows+=(-t "$spec"); done
for pattern in stream bistream; do
    exits 0 "$xport" run "$pattern" "${tcp_rows[@]}" --sizes 64k,1M --time 20ms --rounds 2 \
        --wait sleep --json
    every '.rounds | all(.bytes_per_s * .seconds <= 125e6 * .seconds + 131072)'
done
