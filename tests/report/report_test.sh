#!/bin/bash
# `xport report` as text, CSV, Markdown and JSON, and what it refuses.
# shellcheck source=tests/report/samples.sh
source tests/report/samples.sh

# A saved run reads as it did live.
for command in 'run stream --sizes 8,4k' 'compare -t tcp' 'run shift --ranks 3 --sizes 0'; do
    read -ra words <<<"$command"
    exits 0 "$xport" "${words[@]}" "${quick[@]}" -o live.json
    mv "$out" live.txt
    exits 0 "$xport" report live.json
    cmp live.txt "$out" || fail "the report of '$command' is not what it printed"
done

# Each kind of file opens in each format, and whole.
for file in "$here"/format1/*.json; do
    for format in --csv --markdown --html=page.html; do exits 0 "$xport" report "$file" "$format"; done
    exits 0 "$xport" report "$file"
    [[ -s $out ]] || fail "nothing is shown of $file"
    exits 0 "$xport" report "$file" --json
    cmp <(jq -S 'del(.file, .results[]?.file)' "$out") <(jq -S . "$file") || fail "$file lost something"
done

# Another tool's figures lie beside ours, by size, and its mean is not passed off as a median.
exits 0 "$xport" report sizes.json osu.txt - <osu_bw.txt
says '^osu_latency +- +OSU 7.5 +8 +- +2.50 ' "$out"
says '^osu_bw +- +OSU 7.5 +64k +- +12.5 ' "$out"
[[ $(grep -B1 '^osu_latency .* 8 ' "$out") =~ ' xport '\ +8\  ]] || fail "size 8 is not together"

says '^pingpong at size 8, best first: 2.50 us \(mean\) on osu_latency.*us \(mean\) on ' "$out"

# A file has one dash, even if a later one starts at a smaller size.
jq '.results |= map(select(.size > 8))' sizes.json >first.json
exits 0 "$xport" report first.json other.json --html page.html
says "d0' viewBox.*tcp, first.json" page.html
! grep "d0' viewBox.*other.json" page.html || fail "the second file has the first one's dash"

exits 0 "$xport" report sizes.json
! grep -q RNR "$out" || fail "RNR has a column though there was none"
jq '.results[0].counters.rnr = 3' sizes.json >starved.json
exits 0 "$xport" report starved.json
says ' RNR +credit$' "$out"

exits 0 "$xport" report sizes.json other.json osu.txt
says '^ +settings differ in +sizes.json +other.json$' "$out"
exits 0 "$xport" report sizes.json other.json
says '^ +kernel .* 0.0-other$' "$out"
says '^ +tcp: settings credits +256 +7$' "$out"
! grep -q '^ *cpus_allowed' "$out" || fail "what is the same is listed as differing"

# A merged document reads back as its files did.
mv "$out" apart.txt
exits 0 "$xport" report sizes.json other.json --json
holds '[.files[].file] == ["sizes.json", "other.json"] and all(.results[]; .rounds[0].seconds > 0)'
mv "$out" merged.json
exits 0 "$xport" report merged.json
cmp apart.txt "$out" || fail "the merged document reads differently"

# cell LINE HEADING, for lines with no comma in a text.
cell() {
    awk -F, -v line="$1" -v heading="$2" \
        'NR == 1 { for (i = 1; i <= NF; i++) if ($i == heading) column = i } NR == line + 1 { print $column }' "$out"
}
exits 0 "$xport" report osu.txt sizes.json --csv
[[ $(cell 2 size) == 4096 && $(cell 2 mean_us) == 5.25 && -z $(cell 2 p50_us) ]] || fail "OSU's line is wrong"
holds ".results[0] | .latency_us.p50 == $(cell 3 p50_us) and .bytes_per_s == $(cell 3 bytes_per_s) and
    .intervals.latency_us.p50 == [$(cell 3 p50_us_low), $(cell 3 p50_us_high)] and
    (.rounds | length) == $(cell 3 rounds)" sizes.json
# However the file is laid out.
mv "$out" indented.csv
jq -c . "$here/format1/sizes.json" | sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' >compact && mv compact sizes.json
exits 0 "$xport" report osu.txt sizes.json --csv
cmp indented.csv "$out" || fail "compact JSON reads differently"

jq '.rounds = 50 | .complete = false | .results[].rounds |= .[:3] | .results[1].rounds |= .[:2]' sizes.json >stopped.json
exits 0 "$xport" report stopped.json
says '^Median of 2 to 3 rounds of .* \(an interval takes 6\)' "$out"

# Only the fixed keys, and a row with too few samples for a median.
jq -n '{format: 1, results: [{transport: "slow", latency_us: {p50: null}}, {transport: "fast", latency_us: {p50: 1.1, p99: 1.9}}
    | . + {pattern: "pingpong", wire: "tcp", size: 8, ranks: 2, bytes_per_s: 8000}]}' >bare.json
exits 0 "$xport" report bare.json --markdown --html page.html
says '^- pingpong at size 8: 1.10 us on fast\.$' "$out"
says '^ +fast: the file does not say where it ran$' "$out"
says 'fast at p99: 1.90 ' page.html

jq '.results = [] | .failures = [{transport: "tcp", cause: "it broke"}]' bare.json >none.json
exits 0 "$xport" report none.json
says '^The file has no results' "$out"
exits 0 "$xport" report none.json --markdown
says '^- Failed: tcp \(it broke\)' "$out"

jq '.results |= [.[1] | ., .label = "deep again", .env = {A: "b"}]' bare.json >alike.json
exits 0 "$xport" report alike.json --csv
says '"\{""A"":""b""\}"' "$out"
exits 0 "$xport" report alike.json --markdown
says '^\| fast .* deep again ' "$out"

# Each point of a line counts for its labels, and values that do not fit are owned up to.
jq '.results |= [range(70) as $n | .[1] | .sweep = {n: "\($n)"} | .emulated = ($n == 5)]' bare.json >long.json
exits 0 "$xport" report long.json --html page.html
says 'p99 latency against n, its first values only <span class=caveat>partly emulated' page.html

jq 'del(.files[1])' merged.json >orphans.json
exits 0 "$xport" report orphans.json --csv
says '^"other.json",' "$out"

hostile=(hostile-*.json '=<img id=planted>.txt')
exits 0 "$xport" report "${hostile[@]}" --csv
says '"'"'=verbs:srq=4" "$out"
! grep -E '(^|,)"?[=+@]' <(sed -E 's/""//g; s/"([^"]?)[^"]*"/"\1"/g' "$out") || fail "a cell is a formula"
(($(wc -l <"$out") == 3 + $(jq -s '[.[].results[]?] | length' hostile-*.json))) || fail "a text made a line"
exits 0 "$xport" report "${hostile[@]}" --markdown
says '^\| pingpong \| wire ' "$out"
! grep -v '^    ' "$out" | grep -E '(^|[^\\])[<`[]' || fail "a text is markup"
for file in "${hostile[@]}"; do
    exits 0 "$xport" report "$file"
    ! grep -q $'\e' "$out" || fail "$file reaches the terminal"
done

# refuses MESSAGE ARGUMENT...
refuses() {
    exits 2 "$xport" report "${@:2}"
    says "$1"
    [[ ! -s $out ]] || fail "a part was printed"
}
head -n 300 srq.json >cut.json
sed '$s/5.25/5.2x/' osu.txt >bad.txt
jq '.format = 2' srq.json >later.json
refuses 'cut.json, line 30[01]: not a whole result file' cut.json
refuses 'bad.txt, line 4: ' srq.json bad.txt
refuses 'format 2, and this xport reads 1' later.json
refuses 'cannot read absent' absent
refuses 'needs a file'
refuses 'one of --json' srq.json --csv --json
refuses 'cannot write' srq.json --html absent/page.html
refuses 'cannot write -: name a file' srq.json --html -
refuses 'would replace srq.json' --html srq.json shift.json
cmp srq.json "$here/format1/srq.json"

jq '.results = [range(500) as $row | range(20) as $size | .results[0] | del(.rounds, .params, .counter_kinds)
    | .transport += ":n=\($row)" | .row = $row | .size = pow(2; $size)] | del(.attribution)' sizes.json >large.json
exits 0 "$xport" report large.json --csv --html page.html
(($(wc -l <"$out") == 10001 && $(grep -c '^<tr>.*n=' page.html) == 10000)) || fail "rows are missing"
says 'Further charts are left out' page.html
