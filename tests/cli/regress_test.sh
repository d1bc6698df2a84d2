#!/bin/bash
# The live gate: its exit statuses, its files, and each side's environment.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

same=(--base tcp --new tcp --time 1ms --wait sleep)
junit=$TEST_TMPDIR/junit.xml markdown=$TEST_TMPDIR/gate.md

# No noise reaches this threshold, so the first look decides.
exits 0 "$xport" regress stream "${same[@]}" --threshold 1000000% --json
holds '.regress | .verdict == "equivalent" and .cells[0].rounds == [16, 16]'

exits 4 "$xport" regress "${same[@]}" --rounds 1 --json --junit "$junit"
holds '[.regress.cells[] | "\(.pattern) \(.peers)"] ==
    ["pingpong 1", "pingpong 32", "stream 1", "stream 32", "incast 1", "incast 8"]'
says 'tests="6" failures="0" errors="0" skipped="6"' "$junit"

exits 4 "$xport" regress stream --base tcp:pack=16k --new tcp:pack=32k "${quick[@]}" --json
holds '.regress.differences == [{"what": "pack", "old": "16k", "new": "32k"}]'
exits 4 "$xport" regress stream --base floor-tcp --new tcp:pack=32k --rounds 1 --time 1ms --json
holds '.regress.differences | any(. == {"what": "pack", "old": null, "new": "32k"})'

# Only the new side sleeps, for 200 ms a message.
exits 1 "$rigged" regress stream "${same[@]}" --sizes 100000 --rounds 6 --warmup 0s --window 1 \
    --new-env XPORT_FAULT=slow --junit "$junit" --markdown "$markdown"
says '^Verdict: regressed' "$out"
says '<failure>stream' "$junit"
says '^\| rate \|.*\| regressed \|$' "$markdown"

# A side that cannot run fails, and the cause stays text.
exits 3 "$xport" regress pingpong --base tcp --new verbs --new-env 'XPORT_PLUGIN_DIR=/<b>&"*x*' \
    --wait sleep --junit "$junit" --markdown "$markdown"
says 'Verdict: failed \(1 missing\)' "$out"
says '<error message=".*/&#60;b&#62;&#38;&#34;\*x\*' "$junit"
says '/\\<b\\>\\&"\\\*x\\\*' "$markdown"

exits 2 "$xport" regress pingpong --base tcp
exits 2 "$xport" regress pinpong "${same[@]}"
exits 2 "$xport" regress "${same[@]}" --new-env NAME
exits 2 "$xport" regress "${same[@]}" --threshold 0.1
exits 2 "$xport" regress "${same[@]}" --junit "$TEST_TMPDIR/none/junit.xml"
