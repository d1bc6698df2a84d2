#!/bin/bash
# The HTML page in Chromium, narrow and wide, with no network.
# shellcheck source=tests/report/samples.sh
source tests/report/samples.sh
cp "$here/inspect.html" .

# view FILE...: leaves in $out what inspect.html finds at each width.
view() {
    exits 0 "$xport" report "$@" --html page.html
    exits 0 env HOME="$PWD" TMPDIR=/tmp unshare -rn chromium --headless --no-sandbox --disable-gpu \
        --allow-file-access-from-files --dump-dom "file://$PWD/inspect.html#page.html"
    sed -n 's/.*<pre id="found">\(.*\)<\/pre>.*/\1/p' "$out" >found.json
    mv found.json "$out"
    holds 'length == 2'
    both '.headings[0] == "Verdict" and .overflow == 0 and .foreign == 0 and .loaded == 0'
}

both() {
    holds "all(.[]; $1)"
}

# chart CAPTION FILTER
chart() {
    both "[.figures[] | select(.caption | test(\"$1\"))] | length > 0 and all($2)"
}

view sizes.json other.json osu.txt osu_bw.txt srq.json shift.json
both '.headings[1:7] == ["Latency and bandwidth", "Wire and stack", "Latency tails", "Sweeps", "Rank by rank", "Environment"]'
both '.verdict[0] | startswith("sizes.json: On tcp, latency")'
both 'all(.figures[]; .spilt == 0 and (.font // 12) >= 9.5 and (.caption | test("same host")))'
both '.differing | index("kernel") and index("tcp: settings credits") and (index("numa_nodes") | not)'
chart '^pingpong: median.*partly same host' '.bands == 4 and (.switches | length) == 2 and
    (.key | index("osu_latency, osu.txt, OSU 7.5 mean") and index("tcp, other.json same host"))'
# OSU's 2.5 us stands where a logarithmic axis has it.
chart '^pingpong: median' '.ticks["2"] - (.ticks["2"] - .ticks["20"]) * (1.25 | log10) -
    (.dots | map(select(.title | test("^osu_latency.* at 8: 2.50 µs")))[0].y) | fabs < 0.5'
chart '^stream: bandwidth' 'any(.dots[]; .title == "osu_bw, osu_bw.txt, OSU 7.5 at 64k: 12.5 GB/s")'
chart '^pingpong at size 8' '(.bars | length) == 2 and all(.bars[]; .[0] > 0)'
chart '^incast: at size 8, the tail.*emulated' '(.key | length) == 3'
chart '^incast: worst latency against srq.*emulated' '(.dots | length) == 3'
chart '^incast: pinned memory.*against srq.*emulated' '.dots[0].y > .dots[2].y'
chart '^tcp, size 0' '.cells == 12'

view hostile-*.json '=<img id=planted>.txt'
both 'any(.verdict[]; contains("<script>alert(1)</script>"))'
both 'any(.figures[].key[]; contains("<img src=x id=planted>"))'
