#!/bin/bash
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

exits 0 "$xport" run stream "${quick[@]}" --sizes 8,100 -t tcp:pack=1M,timeout=5s --json \
    --sweep pack=16k,32k --sweep batch=1,4,16
holds '.results | length == 12'
every '.settings.pack == .sweep.pack and .params.batch == (.sweep.batch | tonumber)'
every '.transport == "tcp:pack=\(.sweep.pack),timeout=5s"'
holds '[.results[].sweep] | unique | length == 6'

exits 0 "$xport" run stream "${quick[@]}" --sizes 8 --sweep batch=1,4
[[ $(grep -c '^tcp: lo, loopback' "$out") == 1 ]] || fail "the wire is not said once"

refused() {
    exits 2 "$xport" run stream "${@:2}"
    says "$1"
}

for bad in pack pack= =1 pack=1k,,2k pack=1k,1k pack=1k,timeout=1s; do
    refused 'takes KEY=A,B,C' --sweep "$bad"
done
refused 'swept twice' --sweep batch=1 --sweep batch=2
refused "nearest is 'pack'" --sweep pakc=1k
refused 'batch takes a count' --sweep batch=1,0
refused 'with --sizes' --sweep size=1,2
many=$(seq -s, 64)
refused 'limit is 16384' --sweep "batch=$many" --sweep "window=$many" --sweep "peers=$many"

if [[ $XPORT_TEST_SPECS == *ucx* ]]; then
    swept=("$xport" run pingpong -t 'ucx:tls=sm, UCX_RNDV_THRESH=1k' --sizes 8 "${quick[@]}")
    exits 0 "${swept[@]}" --sweep rndv_thresh=2k --json
    every '.transport == "ucx:tls=sm,rndv_thresh=2k"'
    exits 2 "${swept[@]}" --sweep rndv_thresh=2k --sweep UCX_RNDV_THRESH=4k
    says 'swept twice'
fi
