# shellcheck shell=bash
# Sourced by the tests of `xport report`. It leaves their inputs in the current folder.
# format1/ holds files as release 0.1.0 saved them: every later release must open them, so they never change.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
here=$PWD/tests/report
cd "$TEST_TMPDIR" || exit
cp "$here"/format1/*.json .

printf '%s\n' '# OSU MPI Latency Test v7.5' '# Size       Avg Latency(us)' '8  2.50' '4096  5.25' >osu.txt
printf '%s\n' '# OSU MPI Bandwidth Test v7.5' '# Size      Bandwidth (MB/s)' '8  40.00' '65536  12500.00' >osu_bw.txt

jq '.hosts[].kernel = "0.0-other" | .results[].settings.credits = "7"' sizes.json >other.json

# Every text that is not one of our own words, and the keys of hosts and sweeps, begins or ends as an attack.
attack=$'"\'></title></svg></pre><img src=x id=planted><script>alert(1)</script>[a](b)|`\e[2J\n=1+1'
for name in sizes srq shift regress tune advise doctor; do
    jq --arg attack "$attack" '
        def spoil: if type == "string" then "=" + . + $attack else . end;
        def ours: .key | IN("pattern", "wire", "scope", "label", "verdict");
        walk(if type == "object" then with_entries(if ours then . else .value |= spoil end)
             elif type == "array" then map(spoil) else . end)
        | ((.hosts, .results[]?.sweep) | objects) |= with_entries(.key |= spoil)' $name.json >hostile-$name.json
done
cp osu.txt '=<img id=planted>.txt'
