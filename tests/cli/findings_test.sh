#!/bin/bash
# --deep measures what the rules need, and findings reach the terminal and the document.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

saved=$TEST_TMPDIR/deep.json
exits 0 "$xport" compare --deep -t tcp "${quick[@]}" -o "$saved"
says '^fresh buffers +GB/s +[0-9]' "$out"
says '^random, 4 senders +median us +[0-9]' "$out"
says '^These times are not halved' "$out"
[[ $(grep -c '^tcp: ' "$out") == 1 ]] || fail "the deep rows are among the notes"
holds '[.results[] | select(.label | startswith("deep")) | .pattern] ==
    ["stream", "stream", "pairs", "incast", "random", "random"]' "$saved"
holds '.results | all(.rounds[0].by_rank | all(has("run_queue_share")))' "$saved"

one_cpu=$(awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)
exits 0 taskset -c "$one_cpu" "$xport" run pingpong -t tcp --sizes 8 "${quick[@]}" -o "$saved"
says '^cores-shared on tcp: some of 2 ranks' "$out"
holds '.findings | map([.rule, .transport]) == [["cores-shared", "tcp"]]' "$saved"
