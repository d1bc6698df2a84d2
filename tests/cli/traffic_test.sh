#!/bin/bash
# Every pattern and parameter moves verified data, and the results say what ran.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

moves() {
    exits 0 "$@" --json "${quick[@]}"
    holds .complete
    every '.messages_per_s > 0 and (.bytes_per_s - .size * .messages_per_s | fabs) <= .bytes_per_s / 1e6'
}

for pattern in pingpong stream bistream; do
    moves "$xport" run "$pattern" "${rows[@]}" -t tcp:eager_max=0 --sizes 0,8,32,8k,8193,1M --verify
    moves "$xport" run "$pattern" "${rows[@]}" --sizes 8,1M --peers 3 --verify --buffers fresh
done
moves "$xport" run bistream "${rows[@]}" --sizes 8,64k --batch 7 --window 5 --buffers pool --touch
moves "$xport" run stream --sizes 8,64k --window 1 --pin none --address ::1
every '.placement[0].cpu == null and .params.window == 1'
moves "$rigged" run mesh "${rows[@]}" --ranks 5 --peers 2 --sizes 8,1M --verify
every '.ranks == 5 and (.rounds[0].by_rank | length == 5 and all(.messages > 0))'

# Counters cover the timed pass alone, as the messages do.
moves "$xport" run stream --sizes 1M
every '.counters.sent_rendezvous == .rounds[0].messages and .latency_us.p50 == null'
every '.wire == "tcp" and .scope == "loopback" and .emulated == false and .settings.eager_max == "8k"'
every '.intervals.bytes_per_s == null'

exits 0 "$xport" run pingpong --sizes 8 --rounds 6 --time 1ms --wait spin -o "$TEST_TMPDIR/saved"
says '^tcp +tcp +8 +[0-9.]+ ±' "$out"
cp "$TEST_TMPDIR/saved" "$out"
every '(.rounds | length) == 6 and .intervals.latency_us.p50[0] <= .latency_us.p50'
every '.rounds | all(.messages == 2 * .round_trips + 2 and .latency_us.mean * 2 * .round_trips <= .seconds * 1e6)'

one_cpu=$(jq '.results[0].placement[1].cpu' "$out")
exits 0 taskset -c "$one_cpu" "$xport" run pingpong --sizes 8 --rounds 1 --time 5ms --json
every ".shared_cores and .params.wait == \"sleep\" and (.placement | all(.cpu == $one_cpu))"

# With no plugins, compare says why for each row that it lacks, and a row asked for is an error.
exits 0 env XPORT_PLUGIN_DIR="$TEST_TMPDIR" "$xport" compare "${quick[@]}"
says '^tcp +tcp( +([0-9.]+|-)){7}$' "$out"
says '^verbs: unavailable: .*plugin' "$out"
exits 3 env XPORT_PLUGIN_DIR="$TEST_TMPDIR" "$xport" compare -t verbs -t tcp "${quick[@]}" --json
holds '(.complete | not) and (.failures | length) == 1'
holds '[.results[].transport] | unique - ["floor-tcp"] == ["tcp"]'

# A wire's floor comes with it, less the cells that a floor cannot run.
exits 0 "$xport" compare -t tcp --rounds 1 --time 5ms -o "$TEST_TMPDIR/saved"
says '^floor-tcp +tcp( +([0-9.]+|-)){3} +-( +[0-9.]+){2} +-$' "$out"
says '^On tcp, bandwidth: tcp reaches .* cannot tell' "$out"
holds '.attribution.wires[0].figures | length == 5 and all(.floor == "floor-tcp")' "$TEST_TMPDIR/saved"
exits 2 "$xport" compare -t floor-tcp --verify
