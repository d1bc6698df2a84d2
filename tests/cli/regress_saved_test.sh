#!/bin/bash
# One real run gives the shape; its figures are then replaced, so that nothing rests on timing.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
cd "$TEST_TMPDIR"

exits 0 "$xport" run stream --sizes 8,64k --rounds 7 --time 1ms --wait sleep -o real.json
jq '.results[].rounds[] |= (.messages_per_s = 1e6 + .round * 1e3 | .bytes_per_s = 1e9 + .round * 1e6)' \
    real.json >old.json

# against STATUS FILTER [FLAG...]
against() {
    jq "$2" old.json >new.json
    exits "$1" "$xport" regress old.json new.json --json "${@:3}"
}
scaled() {
    echo ".results[1].rounds[] |= (.messages_per_s *= $1 | .bytes_per_s *= $1)"
}

against 0 .
holds '.regress | .differences == [] and all(.cells[]; .verdict == "equivalent")'

against 1 "$(scaled 0.53)"' | .hosts[].kernel = "9.9" | .results[].settings.pack = "1k"'
holds '[.regress.cells[].verdict] == ["equivalent", "regressed"]'
holds '[.regress.differences[] | [(.what | split(" ") | last), .new]] == [["kernel", "9.9"], ["pack", "1k"]]'

against 0 "$(scaled 2)"
holds '.regress.cells[1].verdict == "improved"'

# 14% down is past the threshold only if the machine cannot have drifted.
against 4 "$(scaled 0.88)"
against 1 "$(scaled 0.88)" --drift 1%

against 3 'del(.results[0])'
holds '.regress.missing | length == 1'
against 3 '.results[0].params.batch = 2'
against 3 '.results[].direction = "reverse"'
against 0 '.results[] += {from: "a", to: "b"}'
exits 0 "$xport" regress old.json new.json
says '^stream 64k, a->b ' "$out"
against 0 '.results[].transport = "tcp:pack=1M"'
against 4 '.results[].rounds |= .[:1]'

# A failure after some rounds fails the gate, and one that cost a whole cell is named once.
failure='.failures = [{transport: "tcp", phase: "measure", cause: "signal 9", pattern: "stream", size: 8}]'
against 3 "$failure" --junit junit.xml
says 'errors="1"' junit.xml
says 'name="stream 8 on tcp"><error message=".*signal 9' junit.xml
against 3 "$failure | del(.results[0])"
holds '[.regress.missing[].why] == ["signal 9"]'

# No output replaces an input or another output, by any name.
cp old.json kept.html
ln -s kept.html link.html
ln -s unmade dangling
for clash in '-o kept.html' '--junit link.html' '-o unmade --markdown ./unmade' '--junit unmade --markdown dangling'; do
    read -ra flags <<<"$clash"
    exits 2 "$xport" regress kept.html old.json "${flags[@]}"
    says 'would overwrite'
done
exits 2 "$xport" report --html link.html old.json kept.html
exits 2 "$xport" report --html link.html - <kept.html
cmp old.json kept.html
[[ ! -e unmade ]] || fail "a refusal wrote a file"

for flag in --sizes=8 --hosts=a=127.0.0.1 --rounds=256 -ttcp --base=tcp --verify; do
    exits 2 "$xport" regress old.json old.json "$flag"
    says 'is for a live run'
done

against 2 '.format = 2'
says 'format 2'
against 2 '.results[0] = 5'
says 'result 1 lacks'
head -c 500 old.json >new.json
exits 2 "$xport" regress old.json new.json
says 'new.json, line [0-9]+: not a whole result file'
exits 2 "$xport" regress old.json absent.json
says 'cannot read absent.json'

# Two runs of one mix are the same cell, whatever their seeds.
for seed in 1 2; do
    exits 0 "$xport" advise -t tcp --mix 64:3,1k:1 --seed $seed "${quick[@]}" -o mix$seed.json
done
exits 4 "$xport" regress mix1.json mix2.json --json
holds '.regress | .missing == [] and (.cells | length) == 1'
