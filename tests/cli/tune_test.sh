#!/bin/bash
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

load=(--ranks 2 --burst 4 --time 2ms --wait sleep)
saved=$TEST_TMPDIR/tune.json

exits 0 "$xport" tune -t tcp "${load[@]}" --sizes 64
says 'eager limit: makes no difference' "$out"
says '^Use: +tcp$' "$out"

exits 0 "$xport" tune -t tcp "${load[@]}" --sizes 64,32k -o "$saved"
holds '.tune.stages[0].candidates | map(.value) == ["8k", "32k"] and (.[1].gain.value > 0)' "$saved"
holds '.tune | .spec == .start or .verdict == "faster"' "$saved"

# A candidate that fails costs only itself.
exits 0 env XPORT_FAULT=tcp:eager_max=32k "$rigged" tune -t tcp "${load[@]}" --sizes 64,32k -o "$saved"
says 'tcp:eager_max=32k: rank . on .*signal 9'
holds '(.complete | not) and [.failures[].transport] == ["tcp:eager_max=32k"]' "$saved"
holds '.tune | .spec == "tcp" and (.stages[0].candidates | map(.outcome)) == ["runs", "failed"]' "$saved"

exits 130 env XPORT_FAULT=INT-tcp:eager_max=32k "$rigged" tune -t TCP "${load[@]}" --sizes 64,32k --json
holds '.tune.stages[0].candidates | map(.outcome) == ["interrupted", "interrupted"]'

if [[ $XPORT_TEST_SPECS == *ucx* ]]; then
    exits 0 "$xport" tune -t UCX:tls=tcp,UCX_RNDV_THRESH=16k "${load[@]}" --sizes 64k --json
    holds '.tune.stages[0].note == "only RDMA has one"'
    holds '.tune.stages[1].candidates | length == 2 and all(.outcome == "runs")'
    holds '.results | any(.transport == "ucx:tls=tcp,rndv_thresh=128k")'
fi

refused() {
    exits 2 "$xport" tune "${@:2}"
    says "$1"
}

refused 'one -t' -t tcp -t verbs
refused 'at least 6 rounds' --rounds 5
refused 'is for verbs' -t tcp --memory 8M
refused "nearest is 'srq'" -t VERBS:sqr=4 --memory 8M
