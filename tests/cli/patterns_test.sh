#!/bin/bash
# The patterns of many ranks move verified data, and their own figures add up.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

runs() {
    exits 0 "$xport" run "$@" --json "${quick[@]}"
    holds .complete
    every '.messages_per_s > 0'
}

for pattern in incast shift random pairs allreduce; do
    runs "$pattern" "${rows[@]}" -t tcp:eager_max=0 --ranks 5 --sizes 0,13,32,8193,300k --verify
    runs "$pattern" "${rows[@]}" --ranks 2 --peers 3 --sizes 8,64k --verify --buffers fresh
    exits 0 "$xport" run "$pattern" "${quick[@]}"
    says '^tcp +tcp ' "$out"
done

runs incast --ranks 3 --peers 100 --burst 7 --sizes 8 --verify
every '.rounds[0] | .messages == 7 * .round_trips and ([.by_rank[].flows] | add) == 200'
every '.fairness > 0 and .fairness < 1.000001 and (.latency_is | test("burst"))'
exits 0 "$xport" run incast --sizes 8 --sweep burst=1,3 "${quick[@]}"
says 'fairness +RNR +credit$' "$out"
says '^incast +wire +burst +size' "$out"
says '^tcp +tcp +3 +8 ' "$out"

runs random --ranks 5 --senders 2
every '[.rounds[0].by_rank[].messages > 0] == [true, true, false, false, false]'

runs pairs --ranks 7 --sizes 64k
every '[.pairs[] | [.from, .to]] == [[0, 3], [1, 4], [2, 5]]'
every '(([.pairs[].bytes_per_s] | add) / .bytes_per_s - 1 | fabs) < 1e-6'
every '(([.pairs[].share] | add) - 1 | fabs) < 1e-6'

# Seven ranks: four exchange twice, and three send and get back.
runs allreduce --ranks 7 --sizes 1001
every '.rounds[0] | .messages * 7 == .round_trips * 14'
exits 3 env XPORT_FAULT=corrupt "$rigged" run allreduce --ranks 3 --sizes 100000 --warmup 0s "${quick[@]}"
says 'sum [0-9]+ is wrong in the word at offset 77776'

runs shift --ranks 5
every '.slow_hosts == null and (.steps | length) == 5'
every '.steps | all(.best.us <= .mean_us and .mean_us <= .worst.us and (.worst.to + .worst.from - 2 * .rank) % 5 == 0)'
every '.step_matrix.mean_us | length == 5 and .[2][2] == null and .[2][3] > 0'
runs shift --ranks 65 --burst 1 --sizes 0 --warmup 0s
every '.step_matrix | .ranks_per_cell == 2 and (.mean_us | length) == 33'

# The launcher makes each host's name its fault, so the host "slow" sleeps in every send.
on_hosts=(--launcher 'env XPORT_FAULT={host}' --agent "$rigged" --sizes 100000 --burst 1 --warmup 0s)
exits 0 "$xport" run shift --hosts a=127.0.0.1,slow=127.0.0.1,c=127.0.0.1,d=127.0.0.1 \
    "${on_hosts[@]}" "${quick[@]}" -o "$TEST_TMPDIR/saved"
says '^Slow host slow: 100% of its steps as sender' "$out"
holds '[.results[0].slow_hosts[].host] == ["slow"]' "$TEST_TMPDIR/saved"
runs random --hosts a=127.0.0.1,b=127.0.0.1 --ranks 4 --senders 1 "${on_hosts[@]}"
every '[.rounds[0].by_rank[].messages > 0] == [true, false, true, false]'

# Whatever the machine does, computation bounds the rate from above.
for pattern in pingpong stream bistream incast shift random pairs allreduce; do
    runs "$pattern" --ranks 2 --sizes 8 --compute 2ms --verify
    every '.messages_per_s <= 2 * 500 * ([(.params.burst | numbers), 1] | max)'
done

exits 2 "$xport" run stream --burst 2
says 'no use for --burst'
exits 2 "$xport" run shift --senders 2
says 'no use for --senders'
